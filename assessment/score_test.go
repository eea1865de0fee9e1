package assessment_test

import (
	"math"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/settle/settle/assessment"
	"github.com/settle/settle/health"
)

type mark struct {
	finding assessment.Finding
	score   assessment.Score
}

func checkMark(t *testing.T, name string, got assessment.Reading, want mark) {
	t.Helper()
	if (mark{got.Finding, got.Score}) != want {
		t.Errorf("%s: got %+v, want %v", name, got, want)
	}
}

func pod(containers ...corev1.ContainerStatus) corev1.Pod {
	return corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{CreationTimestamp: metav1.NewTime(t0.Add(-time.Hour))},
		Status:     corev1.PodStatus{Phase: corev1.PodRunning, ContainerStatuses: containers},
	}
}

func restarted(reason string, at time.Duration) corev1.ContainerStatus {
	ended := &corev1.ContainerStateTerminated{Reason: reason, FinishedAt: metav1.NewTime(t0.Add(at))}
	return corev1.ContainerStatus{Ready: true, RestartCount: 1, LastTerminationState: corev1.ContainerState{Terminated: ended}}
}

func TestScorePods(t *testing.T) {
	up := corev1.ContainerStatus{Ready: true}
	looping := corev1.ContainerStatus{State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}}}
	ready, starting, killed := pod(up), pod(corev1.ContainerStatus{}), pod(restarted("OOMKilled", minute))
	leaving, evicted, gated, initLoop := pod(looping), pod(), pod(up), pod()
	leaving.DeletionTimestamp = &metav1.Time{Time: t0}
	evicted.Status.Phase = corev1.PodFailed
	gated.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionFalse}}
	initLoop.Status.InitContainerStatuses = []corev1.ContainerStatus{looping}
	young := pod(corev1.ContainerStatus{Ready: true, RestartCount: 1})
	young.CreationTimestamp.Time = t0.Add(second)

	type pods = []corev1.Pod
	for _, c := range []struct {
		name    string
		pods    pods
		desired int32
		want    mark
	}{
		{"two ready and a crash loop", pods{ready, ready, pod(looping)}, 0, mark{assessment.Bad, 0}},
		{"99 of 100 ready", append(slices.Repeat(pods{ready}, 99), starting), 0, mark{assessment.Unsettled, 500}},
		{"one of three ready, after running out of memory", pods{killed, starting, starting}, 0, mark{assessment.Unsettled, 500}},
		{"all ready, after running out of memory", pods{ready, ready, killed}, 0, mark{assessment.Bad, 250}},
		{"all ready, after a restart", pods{ready, ready, pod(restarted("Error", minute))}, 0, mark{assessment.Good, 750}},
		{"a crash loop behind a ready container", pods{pod(up, looping)}, 0, mark{assessment.Bad, 0}},
		{"a sole ready container that ran out of memory", pods{killed}, 0, mark{assessment.Bad, 250}},
		{"a crash loop in an init container", pods{initLoop}, 0, mark{assessment.Bad, 0}},
		{"a replaced pod does not count against the workload", pods{leaving, evicted, ready}, 1, mark{assessment.Good, 1000}},
		{"restarts from before the change", pods{pod(restarted("OOMKilled", -minute))}, 0, mark{assessment.Good, 1000}},
		{"an undated restart of a new pod", pods{young}, 0, mark{assessment.Good, 750}},
		{"fewer pods than desired", pods{ready}, 3, mark{assessment.Unsettled, 500}},
		{"a closed readiness gate", pods{gated}, 0, mark{assessment.Unsettled, 0}},
		{"a pod with no containers yet", pods{pod()}, 0, mark{assessment.Unsettled, 0}},
		{"no pods", nil, 0, mark{assessment.Unsettled, 0}},
	} {
		var loose []runtime.Object
		for i := range c.pods {
			content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&c.pods[i])
			if err != nil {
				t.Fatal(err)
			}
			content["apiVersion"], content["kind"] = "v1", "Pod"
			loose = append(loose, &unstructured.Unstructured{Object: content})
		}
		for _, items := range [][]runtime.Object{{&corev1.PodList{Items: c.pods}}, loose} {
			checkMark(t, c.name, assessment.ScorePods(assessment.Pods{Items: items, Desired: c.desired, ChangedAt: t0}), c.want)
		}
	}
	for _, item := range []runtime.Object{nil, &corev1.Service{}} {
		checkMark(t, "not a pod", assessment.ScorePods(assessment.Pods{Items: []runtime.Object{&ready, item}}), mark{finding: assessment.Unknown})
	}
}

func TestScoreReportKeepsTheCause(t *testing.T) {
	for _, c := range []struct {
		report health.Report
		want   assessment.Reading
	}{
		{health.Report{Status: health.Degraded, Message: "Pod a crashes"}, assessment.Reading{Finding: assessment.Bad, Message: "Pod a crashes"}},
		{health.Report{Status: health.Healthy}, assessment.ScoreStatus(health.Healthy)},
	} {
		if got := assessment.ScoreReport(c.report); got != c.want {
			t.Errorf("%+v: got %+v, want %+v", c.report, got, c.want)
		}
	}
}

func TestScoreStatus(t *testing.T) {
	for status, want := range map[health.Status]mark{
		health.Healthy: {assessment.Good, 1000}, health.Progressing: {assessment.Unsettled, 500},
		health.Missing: {assessment.Unsettled, 0}, health.Degraded: {assessment.Bad, 0},
		health.Suspended: {assessment.Unknown, 0}, health.Unknown: {assessment.Unknown, 0}, "": {assessment.Unknown, 0},
	} {
		checkMark(t, string(status), assessment.ScoreStatus(status), want)
	}
}

func TestScoreAlerts(t *testing.T) {
	alert := func(name, namespace, pod string) assessment.Alert {
		return assessment.Alert{Labels: map[string]string{"alertname": name, "namespace": namespace, "pod": pod}}
	}
	good, bad := mark{assessment.Good, 1000}, mark{assessment.Bad, 0}
	for _, c := range []struct {
		name  string
		alert assessment.Alert
		live  []string
		want  mark
	}{
		{"another alert", alert("Full", "shop", ""), nil, good},
		{"another namespace", alert("Slow", "blog", ""), nil, good},
		{"a pod that has gone", alert("Slow", "shop", "web-1"), []string{"web-2"}, good},
		{"a live pod", alert("Slow", "shop", "web-2"), []string{"web-2"}, bad},
		{"no pod label", alert("Slow", "shop", ""), []string{"web-2"}, bad},
		{"no live pods", alert("Slow", "shop", "web-1"), nil, bad},
	} {
		match := map[string]string{"alertname": "Slow", "namespace": "shop"}
		checkMark(t, c.name, assessment.ScoreAlerts(assessment.Alerts{Items: []assessment.Alert{c.alert}, Match: match, LivePods: c.live}), c.want)
	}
}

// sampled returns a series with a sample every minute, half of them up to t0.
func sampled(counter bool, values ...float64) assessment.Series {
	s := assessment.Series{Counter: counter}
	for i, value := range values {
		s.Samples = append(s.Samples, assessment.Sample{At: t0.Add(time.Duration(i+1-len(values)/2) * minute), Value: value})
	}
	slices.Reverse(s.Samples)
	return s
}

func TestScoreMetrics(t *testing.T) {
	higher := func(s assessment.Series) assessment.Series { s.HigherIsBetter = true; return s }
	noisy := series(0, 0.001)
	noisy.Tolerance = 0.01
	good := func(score assessment.Score) mark { return mark{assessment.Good, score} }
	none := mark{finding: assessment.NoData}
	type list = []assessment.Series
	for _, c := range []struct {
		name  string
		items list
		want  mark
	}{
		{"halved", list{series(100, 50)}, good(500)},
		{"worse within the tolerance", list{series(100, 150)}, good(0)},
		{"much worse is not the same as unchanged", list{series(100, 151)}, mark{assessment.Bad, 0}},
		{"unchanged", list{series(100, 100)}, good(0)},
		{"zero throughout", list{series(0, 0)}, good(0)},
		{"negative values", list{series(-10, -15)}, good(500)},
		{"a gain is capped", list{higher(series(100, 350))}, good(1000)},
		{"a gain from zero", list{higher(series(0, 5))}, good(1000)},
		{"throughput collapses", list{higher(series(100, 10))}, mark{assessment.Bad, 0}},
		{"a gain does not hide a regression", list{series(100, 20), series(100, 400)}, mark{assessment.Bad, 400}},
		{"a recovered node", list{series(1, 0), series(0, 0), series(0, 0)}, good(333)},
		{"noise around zero", list{noisy}, good(0)},
		{"each series is compared with itself", list{series(100, 100), series(81, 81)}, good(0)},
		{"before is the value at the change", list{sampled(false, 10, 100, 90, 25)}, good(750)},
		{"a counter is compared by its rate", list{sampled(true, 0, 600, 900, 1200)}, good(500)},
		{"a counter that was reset", list{sampled(true, 0, 600, 900, 150)}, good(750)},
		{"a counter with one sample a side", list{sampled(true, 0, 600)}, none},
		{"the latest sample is NaN", list{sampled(false, 100, 100, 1, math.NaN())}, none},
		{"a gap before the change", list{sampled(false, 100, math.NaN(), 50, 50)}, good(500)},
		{"infinity on the bad side is bad, and left out of the mean", list{series(1, math.Inf(1)), series(100, 50)}, mark{assessment.Bad, 500}},
		{"infinity on the good side is no value", list{series(1, math.Inf(-1))}, none},
		{"a series that was born late", list{series(math.NaN(), 80), series(100, 50)}, mark{assessment.Unsettled, 500}},
		{"a series that went silent at the change", list{{Samples: series(50, 0).Samples[:1]}, series(100, 50)}, mark{assessment.Unsettled, 500}},
		{"a series that went silent after it", list{series(100, 50), sampled(false, slices.Repeat([]float64{1}, 20)...)}, mark{assessment.Unsettled, 250}},
		{"a series that never had a value", list{series(math.NaN(), math.NaN()), series(100, 50)}, good(500)},
		{"nothing from before the change", list{sampled(false, 1)}, none},
		{"no series", nil, none},
	} {
		checkMark(t, c.name, scoreSeries(c.items...), c.want)
	}
}

func TestWeightsAreRedistributed(t *testing.T) {
	const none = -1
	reading := func(score assessment.Score) assessment.Reading {
		if score == none {
			return down
		}
		return assessment.Reading{Finding: assessment.Good, Score: score}
	}
	for in, want := range map[[3]assessment.Score]assessment.Score{
		{1000, 1000, 0}: 750, {750, 1000, 500}: 775, {1000, 0, none}: 533,
		{1000, none, 0}: 615, {none, 1000, 500}: 792, {none, none, none}: none,
	} {
		got, ok := assessment.Weights{}.Score(assessment.Readings{Health: reading(in[0]), Alerts: reading(in[1]), Metrics: reading(in[2])})
		if ok != (want != none) || ok && got != want {
			t.Errorf("%v: got %v, %t; want %v", in, got, ok, want)
		}
	}
}

func FuzzScoreMetrics(f *testing.F) {
	f.Add(1.0, 2.0, math.MaxFloat64, -math.MaxFloat64, true, false)
	f.Add(0.0, math.MaxFloat64, 0.0, -math.MaxFloat64, false, false)
	f.Fuzz(func(t *testing.T, a, b, c, d float64, counter, higher bool) {
		s := sampled(counter, a, b, c, d)
		s.HigherIsBetter = higher
		if r := scoreSeries(s); r.Score < 0 || r.Score > 1000 {
			t.Errorf("got %+v", r)
		}
	})
}
