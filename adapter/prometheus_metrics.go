package adapter

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/client-go/util/workqueue"

	"github.com/settle/settle/assessment"
)

// queriesAtOnce leaves most of the 20 that Prometheus runs at once to its other users.
const queriesAtOnce = 4

// Metrics answers the queries of metric rules. In an expression, $name stands for that
// entry of values as a quoted string, so errors{target=$target} serves every target.
//
// Four queries run at a time, and each has 30 seconds. A query that can match nothing
// because of a quoted variable or an external label gets an error that says so.
func (p *Prometheus) Metrics(ctx context.Context, queries []assessment.Query, values map[string]string) []assessment.Answer {
	answers := make([]assessment.Answer, len(queries))
	for i, query := range queries {
		answers[i] = assessment.Answer{Query: query, Err: errors.New("not asked, since the queries before it timed out")}
	}
	external := p.externalOnce(ctx)
	// A server that has stopped answering must not hold the worker once for every query.
	var timeouts atomic.Int32
	workqueue.ParallelizeUntil(context.WithoutCancel(ctx), queriesAtOnce, len(queries), func(i int) {
		if timeouts.Load() >= 2*queriesAtOnce {
			return
		}
		if answers[i] = p.answer(ctx, queries[i], values, external); errors.Is(answers[i].Err, context.DeadlineExceeded) {
			timeouts.Add(1)
		} else {
			timeouts.Store(0)
		}
	})
	return answers
}

func (p *Prometheus) answer(ctx context.Context, query assessment.Query, values map[string]string, external func() map[string]string) assessment.Answer {
	if err := checkQuotes(query.Expression, values); err != nil {
		return assessment.Answer{Query: query, Err: err}
	}
	body, _, err := p.get(ctx, "query_range", url.Values{
		"query": {expand(query.Expression, values)},
		"start": {query.From.Format(time.RFC3339Nano)},
		"end":   {query.To.Format(time.RFC3339Nano)},
		"step":  {strconv.FormatFloat(query.Step.Seconds(), 'f', -1, 64)},
	})
	if err != nil {
		return assessment.Answer{Query: query, Err: err}
	}
	answer, _ := assessment.ParseAnswer(query, body) // The answer holds the error too.
	if answer.Err == nil {
		answer.Err = p.checkExternal(ctx, query.Expression, values, len(answer.Series), external)
	}
	return answer
}

// externalOnce returns a function that reads the external labels when they are first needed.
func (p *Prometheus) externalOnce(ctx context.Context) func() map[string]string {
	return sync.OnceValue(func() map[string]string {
		labels, _ := p.externalLabels(ctx) // They only explain an empty answer, which stands without them.
		return labels
	})
}

// checkExternal returns an error if a query that has found so many series selects by an external label.
func (p *Prometheus) checkExternal(ctx context.Context, expression string, values map[string]string, series int, external func() map[string]string) error {
	// "or vector(0)" gives a series even if nothing matches.
	if series > 0 && !strings.Contains(expression, "vector(") {
		return nil
	}
	for _, m := range matchersOf(expression) {
		if value := external()[m.label]; m.positive && expand(m.value, values) == strconv.Quote(value) && value != "" && p.noSeriesHas(ctx, m.label, value) {
			return fmt.Errorf("%s is an external label of this Prometheus, so none of its own series has it; take it out of the query", m.label)
		}
	}
	return nil
}

// noSeriesHas reports whether the server says that none of its series has a label.
func (p *Prometheus) noSeriesHas(ctx context.Context, name, value string) bool {
	var answer struct{ Data []string }
	body, _, err := p.get(ctx, "label/"+name+"/values", nil)
	return err == nil && json.Unmarshal(body, &answer) == nil && !slices.Contains(answer.Data, value)
}
