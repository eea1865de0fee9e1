package adapter_test

import (
	"testing"
	"time"

	"github.com/settle/settle/drift"
)

const ttl = "spec/ttlSecondsAfterFinished"

func TestAJobRunsOnceForEachVersionOfItsSpec(t *testing.T) {
	r := newRig(t)
	job := r.job("migrate", "a", "ttlSecondsAfterFinished: 0")
	r.want(job, r.configMap("a", "1"))
	r.pass(time.Minute)

	// It ends while the controller is down, and nothing may remove it meanwhile.
	r.same("the TTL of a running Job", r.field(job, ttl), "<nil>")
	r.finish(job, true)
	r.restart()
	r.says("Ready=True")
	r.same("the TTL once its outcome is stored", r.field(job, ttl), "0")

	r.remove(job)
	r.rests()
	r.restart()
	r.has(r.job("migrate", "a", "ttlSecondsAfterFinished: 9"), r.configMap("a", "2"))
	r.same("whether it runs again", r.exists(job), "false")

	for _, image := range []string{"b", "c"} { // The first finds no old Job, and the second replaces one.
		r.want(r.job("migrate", image, ""))
		r.finish(job, true)
		r.says("Ready=True")
		r.same("the image", r.field(job, container+"image"), image)
	}
}

func TestTheOutcomeOfAJobIsReadFromItsDeleteEvent(t *testing.T) {
	for succeeds, says := range map[bool]string{true: "Ready=True", false: "BackoffLimitExceeded"} {
		t.Run(says, func(t *testing.T) {
			r := newRig(t)
			job := r.job("migrate", "a", "")
			r.want(job)
			r.pass(time.Minute)
			r.finish(job, succeeds)
			r.remove(job)
			r.says(says)
			r.pass(time.Hour)
			r.same("whether it runs again", r.exists(job), "false")
		})
	}
}

func TestAJobThatIsDeletedBeforeItsEnd(t *testing.T) {
	r := newRig(t)
	job := r.job("migrate", "a", "")
	r.want(job)
	r.pass(time.Minute)
	r.remove(job)
	r.within(time.Minute, "making again what was seen unfinished", func() bool { return r.exists(job) })

	r.pass(time.Minute)
	r.end()
	r.remove(job)
	r.restart()
	r.says("Ready=False", "nobody saw how it ended", drift.AnnotationToken)
	r.same("whether it runs again", r.exists(job), "false")
}

func TestAFailedJobRunsAgainOnRequest(t *testing.T) {
	r := newRig(t)
	job := r.job("migrate", "a", "")
	r.want(job)
	for _, succeeds := range []bool{false, false, true} {
		if r.finish(job, succeeds); !succeeds {
			r.says("Ready=False", "Job "+r.namespace+"/migrate failed")
			r.pass(time.Hour)
			r.editOwner("metadata: {annotations: {" + drift.AnnotationToken + ": '" + r.clock().String() + "'}}")
		}
	}
	r.says("Ready=True")
}

func TestAJobThatIsKeptIsNotReplaced(t *testing.T) {
	r := newRig(t)
	job := r.job("migrate", "a", "")
	r.want(job)
	r.finish(job, true)
	r.edit(job, "person", "metadata: {annotations: {helm.sh/resource-policy: keep}}")
	r.pass(time.Minute)
	r.want(r.job("migrate", "b", ""))
	r.says("Refused", "immutable")
	r.same("the image", r.field(job, container+"image"), "a")
}

func TestAJobDoesNotRunAgainAfterAChangeThatWroteNothing(t *testing.T) {
	for _, next := range []string{"seed", "renamed"} {
		t.Run(next, func(t *testing.T) {
			r := newRig(t)
			seed := r.job("seed", "a", "")
			r.want(r.padded(seed)...)
			r.finish(seed, true)
			r.says("Ready=True")
			r.remove(seed)
			r.want(r.padded(r.job(next, "b", ""), r.manifest("v1 ConfigMap a", "data: {'no key': x}"))...)
			r.says("Refused")
			r.restart() // The watch remembers the Job until then.
			r.has(r.padded(seed)...)
			r.same("whether it ran again", r.exists(seed), "false")
		})
	}
}
