package selectors

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"pgregory.net/rapid"

	"github.com/settle/settle/internal/testing/laws"
)

func TestSelectorsMatchAsKubernetesDoes(t *testing.T) {
	set := rapid.MapOf(rapid.SampledFrom([]string{"a", "b"}), rapid.SampledFrom([]string{"", "x", "z"}))
	expression := rapid.SampledFrom([]metav1.LabelSelectorRequirement{
		{Key: "a", Operator: "In", Values: []string{"x", "y"}},
		{Key: "a", Operator: "NotIn", Values: []string{""}},
		{Key: "b", Operator: "NotIn", Values: []string{"x"}},
		{Key: "b", Operator: "Exists"},
		{Key: "b", Operator: "DoesNotExist"},
	})
	laws.Property(t, func(t *rapid.T) {
		var list List
		var want [Batch]Set
		batch := rapid.SliceOfN(set, 0, Batch).Draw(t, "labels")
		for i := range rapid.IntRange(0, Max).Draw(t, "selectors") {
			selector := &metav1.LabelSelector{MatchLabels: set.Draw(t, "matchLabels"), MatchExpressions: rapid.SliceOfN(expression, 0, 2).Draw(t, "matchExpressions")}
			list.Add(selector)
			theirs, err := metav1.LabelSelectorAsSelector(selector)
			if err != nil {
				t.Fatal(err)
			}
			for j, has := range batch {
				if theirs.Matches(labels.Set(has)) {
					want[j] |= 1 << i
				}
			}
		}
		if got := list.Match(batch); got != want {
			t.Fatalf("got %b, want %b", got, want)
		}
	})
}
