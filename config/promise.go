package config

import (
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/settle/settle/drift"
	"github.com/settle/settle/internal/document"
)

const (
	promiseAnnotation = "kratix.io/reconciliation-interval"
	// leastPromiseInterval is the shortest that Kratix admits.
	leastPromiseInterval = time.Minute
)

func isPromise(doc document.Node) bool {
	return isKind(doc, "platform.kratix.io", "Promise", "PromiseRevision")
}

// promiseSubject names a Promise by the kind that it offers. A file may hold many
// Promises, but only one for each kind.
func promiseSubject(doc document.Node) string {
	if kind := promisedKind(doc).Text(); kind != "" {
		return "the Kratix Promise of the kind " + strings.ToLower(kind)
	}
	return "the Kratix Promise " + nameOf(doc)
}

func promiseSpec(doc document.Node) document.Node {
	if kindOf(doc) == "PromiseRevision" {
		return doc.Get("spec", "promiseSpec")
	}
	return doc.Get("spec")
}

func promisedKind(doc document.Node) document.Node {
	return promiseSpec(doc).Get("api", "spec", "names", "kind")
}

// loadPromise sets the period of the kind that the Promise offers.
func (s *Settings) loadPromise(doc document.Node) field.ErrorList {
	period, errs := promiseInterval(doc)
	// A Promise with no API only installs dependencies, and has no kind to resync.
	if len(errs) > 0 || period == nil || !promiseSpec(doc).Get("api").Exists() {
		return errs
	}
	kind := promisedKind(doc)
	if errs := kind.Err(); len(errs) > 0 {
		return errs
	}
	if !kindName.MatchString(kind.Text()) {
		return field.ErrorList{kind.Invalid("must be the kind that the Promise offers, such as Redis")}
	}
	setKindPeriods(&s.Drift, drift.KindPeriod{Kind: kind.Text(), Period: *period})
	return nil
}

// promiseInterval returns the annotation's interval, or else the spec's, or nil.
func promiseInterval(doc document.Node) (*metav1.Duration, field.ErrorList) {
	tooShort := func(d *metav1.Duration) bool { return d.Duration != drift.Off && d.Duration < leastPromiseInterval }

	var declared, annotated *metav1.Duration
	key := promiseSpec(doc).Get("workflows", "config", kratixInterval)
	errs := append(
		decodePeriod(key, zeroIsRefused, &declared),
		decodePeriod(doc.Get("metadata", "annotations", promiseAnnotation), zeroIsUnset, &annotated)...)
	if declared != nil && tooShort(declared) {
		errs = append(errs, key.Invalid("must be at least 1m, or Kratix refuses the Promise"))
	}
	// Kratix passes over an annotation that is too short.
	if annotated != nil && !tooShort(annotated) {
		return annotated, errs
	}
	return declared, errs
}
