package lua

import (
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	glua "github.com/yuin/gopher-lua"

	"github.com/settle/settle/health"
	"github.com/settle/settle/health/lua/internal/vm"
	"github.com/settle/settle/internal/text"
)

const maxMessage = 32 << 10

// Sveltos has a second dialect, in its HealthCheck resource. It is not run: its
// scripts may count or compare objects, and would pass wrongly if given just one.
const (
	healthCheck    = "the script is in the dialect of Sveltos's HealthCheck resource, which is not supported: "
	wantsResources = healthCheck + "have evaluate judge obj in place of the list resources, and return a table with healthy and message"
	givesStatus    = healthCheck + "have evaluate return healthy in place of status, or end the script with return evaluate()"
)

// outline is what can be told about a script from its code, without running it.
type outline struct {
	// sveltos is true if it sets the global evaluate and has no return of its own.
	sveltos bool
	// wantsResources is true if it sets evaluate, and reads a global named
	// resources that it never sets.
	wantsResources bool

	readsMetrics, readsActionParams bool
}

func outlineOf(p *vm.Program) outline {
	reaches := func(name string) bool { return p.Reads[name] || p.Reads["_G"] }
	return outline{
		sveltos:           p.Writes["evaluate"] && !p.Returns,
		wantsResources:    p.Writes["evaluate"] && p.Reads["resources"] && !p.Writes["resources"],
		readsMetrics:      reaches("metrics"),
		readsActionParams: reaches("actionParams"),
	}
}

// judge runs the script and reads its result. A script that defines evaluate and
// returns nothing is Sveltos's. Any other is Argo CD's if it returns a status, even
// if it has a helper named evaluate. Failing that, evaluate is tried, if there is
// one.
func (o outline) judge(m *vm.Machine, metrics map[string]float64) health.Result {
	if o.readsActionParams {
		m.Globals.RawSetString("actionParams", m.NewTable(0, 0))
	}
	if o.readsMetrics {
		m.Globals.RawSetString("metrics", metricsTable(m, metrics))
	}
	if !o.sveltos {
		m.Globals.RawSetString("obj", m.Object)
	}
	returned := m.RunChunk() // Argo CD takes the last value, Sveltos the first.

	evaluate := m.Globals.RawGetString("evaluate")
	if !o.sveltos && (evaluate.Type() != glua.LTFunction || field(m, returned, "status") != glua.LNil) {
		return argoResult(m, returned)
	}
	if evaluate.Type() != glua.LTFunction {
		return unknown("evaluate is " + vm.Describe(evaluate) + ", not a function")
	}
	m.Globals.RawSetString("obj", m.Object)
	switch result := m.Call(evaluate, m.Object); {
	case field(m, result, "healthy") != glua.LNil:
		return sveltosResult(m, result)
	case !o.sveltos:
		return argoResult(m, returned)
	case o.wantsResources, vm.FirstParameter(evaluate) == "resources", field(m, result, "resources") != glua.LNil:
		return unknown(wantsResources)
	case field(m, result, "status") != glua.LNil:
		return unknown(givesStatus)
	default:
		return sveltosResult(m, result)
	}
}

func argoResult(m *vm.Machine, result glua.LValue) health.Result {
	if result.Type() != glua.LTTable {
		return unknown("the script returned " + vm.Describe(result) + ": return a table with a status, or define a global function evaluate")
	}
	message, ok := messageOf(m, result)
	if !ok {
		return unknown(message)
	}
	name, _ := field(m, result, "status").(glua.LString)
	if status := health.Status(name); status.Valid() {
		return health.Result{Status: status, Message: message}
	}
	return unknown("Lua returned an invalid health status") // Scripts' tests expect Argo CD's words.
}

func sveltosResult(m *vm.Machine, result glua.LValue) health.Result {
	table, ok := result.(*glua.LTable)
	if !ok {
		return unknown("evaluate returned " + vm.Describe(result) + ": return a table with healthy and message")
	}
	message, ok := messageOf(m, result)
	if !ok {
		return unknown(message)
	}
	switch healthy := field(m, result, "healthy"); {
	case healthy == glua.LTrue:
		// Many scripts set a failure's message first and never clear it, so drop it.
		return health.Result{Status: health.Healthy}
	case healthy == glua.LFalse:
	case healthy != glua.LNil:
		return unknown("the result's healthy is " + vm.Describe(healthy) + ", not a boolean")
	case table.Len() > 0:
		return unknown("evaluate returned a list: return a table with healthy and message")
	case message == "":
		message = "the result has no healthy field"
	}
	return health.Result{Status: health.Progressing, Message: message}
}

// messageOf returns the result's message, or else what is wrong with it.
func messageOf(m *vm.Machine, result glua.LValue) (_ string, ok bool) {
	value := field(m, result, "message")
	s, ok := value.(glua.LString)
	if !ok && value != glua.LNil {
		return "the result's message is " + vm.Describe(value) + ", not a string", false
	}
	message := string(s[:min(len(s), maxMessage+utf8.UTFMax)])
	if !utf8.ValidString(message) {
		message = string([]rune(message)) // As in JSON, each bad byte becomes U+FFFD.
	}
	// A short message may be part of a huge string, which it would keep in memory.
	return strings.Clone(text.Clip(message, maxMessage)), true
}

// field reads a field of a result. Both peers decode results as JSON, so as there, a
// key's letter case does not matter, and of several spellings the last in sorted
// order wins.
func field(m *vm.Machine, result glua.LValue, name string) glua.LValue {
	table, ok := result.(*glua.LTable)
	if !ok {
		return glua.LNil
	}
	m.Load(table)
	found := table.RawGetString(name)
	if found != glua.LNil {
		return found
	}
	var spelling glua.LString
	table.ForEach(func(key, value glua.LValue) {
		if s, _ := key.(glua.LString); strings.EqualFold(string(s), name) && s > spelling {
			spelling, found = s, value
		}
	})
	return found
}

func metricsTable(m *vm.Machine, metrics map[string]float64) *glua.LTable {
	table := m.NewTable(0, len(metrics))
	for _, key := range slices.Sorted(maps.Keys(metrics)) {
		table.RawSetString(key, glua.LNumber(metrics[key]))
	}
	return table
}
