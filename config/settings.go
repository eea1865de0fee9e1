package config

import (
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/settle/settle/assessment"
	"github.com/settle/settle/drift"
	"github.com/settle/settle/internal/document"
	"github.com/settle/settle/internal/text"
	"github.com/settle/settle/rollout"
)

// Format is a sort of file that [Settings.Load] reads.
type Format string

const (
	// Kubernaut is Kubernaut's Helm values, or a service's config.yaml, alone or
	// in its ConfigMap. It sets Assessment.
	Kubernaut Format = "Kubernaut"
	// ACK is the Helm values of an ACK controller. They set Drift.
	ACK Format = "ACK"
	// Kratix is Kratix's ConfigMap, the text of its config key, or a Promise. It
	// sets Drift and StateStore.
	Kratix Format = "Kratix"
	// Sveltos is a ClusterProfile, a Profile or a ClusterPromotion. It sets
	// Profile and a part of Rollout.
	Sveltos Format = "Sveltos"
	// ArgoCD is the ConfigMap argocd-cm. It sets HealthScripts.
	ArgoCD Format = "ArgoCD"
	// Fleet is our own file, with the keys rollout and targets. It sets Rollout
	// and Targets.
	Fleet Format = "Fleet"
)

// Settings are the policies that files have set. The zero value means every
// default; a controller may also start from defaults of its own.
type Settings struct {
	// Assessment includes the propagation delays.
	Assessment assessment.Policy
	// Drift is the resync of a controller's objects.
	Drift drift.Policy
	// StateStore is the period of Kratix's rewrites of its Git or S3 store.
	StateStore drift.Policy
	Rollout    rollout.Policy
	Profile    Profile
	// Targets is nil unless a fleet file lists some, or an empty list.
	Targets []rollout.Target
	// HealthScripts is nil unless argocd-cm has some.
	HealthScripts HealthScripts
}

// A reader loads one sort of document.
type reader struct {
	matches bool
	format  Format
	// subject names what the document has settings for. No two documents of a file may
	// share one.
	subject string
	load    func(*Settings, document.Node) field.ErrorList
}

// readersOf returns the readers that match a document: first those of the formats that
// have a kind, and then those that can only be told by their keys.
func readersOf(doc document.Node) []reader {
	if !doc.IsMapping() {
		return nil
	}
	return slices.DeleteFunc([]reader{
		{isSveltos(doc), Sveltos, "Sveltos", (*Settings).loadSveltos},
		{isArgoCD(doc), ArgoCD, "ArgoCD", (*Settings).loadArgoCD},
		{isKratix(doc), Kratix, "Kratix", (*Settings).loadKratix},
		{isPromise(doc), Kratix, promiseSubject(doc), (*Settings).loadPromise},
		{orchestrator.isIn(doc), Kubernaut, "Kubernaut's " + orchestrator.name, orchestrator.read},
		{monitor.isIn(doc), Kubernaut, "Kubernaut's " + monitor.name, monitor.read},
		{isACK(doc), ACK, "ACK", (*Settings).loadACK},
		{isFleet(doc), Fleet, "Fleet", (*Settings).loadFleet},
	}, func(r reader) bool { return !r.matches })
}

// Load reads a whole file into s, and returns the formats that it found there,
// telling them apart by content. As with Helm's values, a key that the file sets
// replaces what s held and the rest stays; a list is replaced whole.
//
// Documents and sections that are not ours are ignored, but a file with nothing
// of ours is an error, as are two documents that set the same thing. An error
// names the keys, values and cures, and leaves s as it was.
func (s *Settings) Load(data []byte) ([]Format, error) {
	if s == nil {
		return nil, errors.New("the settings are nil; call Load on a variable of type Settings")
	}
	documents, err := parse(data)
	if err != nil {
		return nil, err
	}
	loaded := *s
	var found []Format
	var errs field.ErrorList
	subjects := map[string]bool{}
	for _, doc := range expandLists(documents) {
		for _, r := range readersOf(doc) {
			if subjects[r.subject] {
				return nil, fmt.Errorf("several documents hold settings for %s; keep one in each file", text.Message(r.subject))
			}
			if subjects[r.subject] = true; !slices.Contains(found, r.format) {
				found = append(found, r.format)
			}
			errs = append(errs, r.load(&loaded, doc)...)
		}
	}
	if len(errs) > 0 {
		return nil, aggregate(errs)
	}
	if len(found) == 0 {
		return nil, unrecognized(documents[0])
	}
	*s = loaded
	return found, nil
}

func unrecognized(doc document.Node) error {
	var found string
	if keys := doc.Keys(); doc.Key("kind").IsScalar() {
		found = fmt.Sprintf(" in kind %.64q of apiVersion %.64q", kindOf(doc), doc.Key("apiVersion").Text())
	} else if len(keys) > 0 {
		found = " under " + text.List(keys, len(keys))
	}
	return fmt.Errorf("no settings found%s; expected Kubernaut's values or the config.yaml of its remediationorchestrator or effectivenessmonitor, "+
		"ACK's values (reconcile), Kratix's ConfigMap or a Promise, a Sveltos ClusterProfile, Profile or ClusterPromotion, "+
		"argocd-cm, or a fleet (rollout, targets)", found)
}

// expandLists replaces each List, as kubectl get prints one, with its items.
func expandLists(documents []document.Node) []document.Node {
	var all []document.Node
	for _, doc := range documents {
		items := []document.Node{doc}
		if kindOf(doc) == "List" {
			items, _ = doc.Key("items").Items()
		}
		all = append(all, items...)
	}
	return all
}
