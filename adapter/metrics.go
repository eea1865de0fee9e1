package adapter

import (
	"context"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/settle/settle"
	"github.com/settle/settle/assessment"
	"github.com/settle/settle/delivery"
	"github.com/settle/settle/rollout"
)

var (
	perCache    = []string{"controller", "cluster", "group", "resource", "namespace"}
	skipsDesc   = prometheus.NewDesc("stale_sync_skips_total", "Reconciles skipped because a cache had not seen a write.", perCache, nil)
	versionDesc = prometheus.NewDesc("store_resource_version", "The last 15 digits of a cache's resource version.", perCache, nil)
	rewindsDesc = prometheus.NewDesc("store_rewinds_total", "Times that a cluster was seen to go back in time.", perCache[:1], nil)

	phaseDesc           = perOwner("settle_rollout_phase", "1 for the phase that a rollout is in.", "phase")
	targetsDesc         = perOwner("settle_rollout_targets", "The targets of a rollout that are in a state.", "state")
	rolloutStalledDesc  = perOwner("settle_rollout_stalled", "1 while a rollout needs someone to step in.", "reason")
	deliveryStalledDesc = perOwner("settle_delivery_stalled", "1 while a delivery needs someone to step in.", "reason")
	memberDesc          = prometheus.NewDesc("settle_delivery_member_up", "1 if a cluster answers, and otherwise 0.", []string{"member"}, nil)

	heals     = perController("settle_delivery_heals_total", "Objects that had drifted, and were put right.")
	prunes    = perController("settle_delivery_prunes_total", "Objects whose delete was begun by a prune or a teardown.")
	refusals  = perController("settle_delivery_refusals_total", "Times that a delivery was stopped by an object that is refused.")
	verdicts  = perController("settle_delivery_verdicts_total", "Changes that were given a verdict.", "verdict")
	durations = prometheus.NewHistogramVec(prometheus.HistogramOpts{
		Name: "settle_delivery_verdict_duration_seconds", Help: "The time from the start of a change to its verdict.", Buckets: prometheus.ExponentialBuckets(1, 3, 9),
	}, []string{"controller", "verdict"})
)

func perOwner(name, help, label string) *prometheus.Desc {
	return prometheus.NewDesc(name, help, []string{"controller", "namespace", "name", label}, nil)
}

func perController(name, help string, labels ...string) *prometheus.CounterVec {
	return prometheus.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, append([]string{"controller"}, labels...))
}

// collector holds the latest controller of each name, since the registry outlives managers, and a
// *func() []*Cluster for each source of events that is running.
type collector struct{ controllers, sources sync.Map }

var registered = sync.OnceValue(func() *collector {
	c := &collector{}
	for _, one := range []prometheus.Collector{c, heals, prunes, refusals, verdicts, durations} {
		if err := metrics.Registry.Register(one); err != nil {
			log.Log.Error(err, "Some metrics of settle's adapter are not exported")
		}
	}
	return c
})

func export(c *Controller) { registered().controllers.Store(c.name, c) }

// exportClusters says whether they answer, until ctx ends.
func exportClusters(ctx context.Context, clusters func() []*Cluster) {
	registered().sources.Store(&clusters, true)
	context.AfterFunc(ctx, func() { registered().sources.Delete(&clusters) })
}

func (*collector) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{skipsDesc, versionDesc, rewindsDesc, phaseDesc, targetsDesc, rolloutStalledDesc, deliveryStalledDesc, memberDesc} {
		out <- desc
	}
}

func (c *collector) Collect(out chan<- prometheus.Metric) {
	for _, value := range c.controllers.Range {
		value.(*Controller).collect(out)
	}
	up := map[string]float64{}
	for source := range c.sources.Range {
		for _, cluster := range (*source.(*func() []*Cluster))() {
			if answers, heardAt := cluster.connection().link.status(); answers {
				up[cluster.name] = 1
			} else if !heardAt.IsZero() {
				up[cluster.name] += 0
			}
		}
	}
	for name, value := range up {
		out <- prometheus.MustNewConstMetric(memberDesc, prometheus.GaugeValue, value, name)
	}
}

func (c *Controller) collect(out chan<- prometheus.Metric) {
	stats := c.caches.store.Stats()
	if c.hub != nil {
		stats.Rewinds = c.hub.rewinds.Load()
	}
	out <- prometheus.MustNewConstMetric(rewindsDesc, prometheus.CounterValue, float64(stats.Rewinds), c.name)
	for _, s := range stats.Caches {
		labels := []string{c.name, s.Cache.Cluster, s.Cache.Resource.Group, s.Cache.Resource.Resource, s.Cache.Namespace}
		out <- prometheus.MustNewConstMetric(skipsDesc, prometheus.CounterValue, float64(s.Skips), labels...)
		out <- prometheus.MustNewConstMetric(versionDesc, prometheus.GaugeValue, s.Gauge(), labels...)
	}
	emit := func(owner client.ObjectKey, g gauge) {
		out <- prometheus.MustNewConstMetric(g.desc, prometheus.GaugeValue, float64(g.value), c.name, owner.Namespace, owner.Name, g.label)
	}
	for key, gauges := range c.owners.rollouts.Range {
		for _, g := range gauges.([]gauge) {
			emit(key.(client.ObjectKey), g)
		}
	}
	for key, value := range c.owners.stalls.Range {
		g := gauge{deliveryStalledDesc, value.(stall).reason, 1}
		if _, isParent := c.owners.parents.Load(value.(stall).kind); isParent {
			g.desc = rolloutStalledDesc
		}
		emit(key.(client.ObjectKey), g)
	}
}

// A gauge is one series of an owner. It goes when the owner does.
type gauge struct {
	desc  *prometheus.Desc
	label string
	value int32
}

// A stall is why an owner is Stuck.
type stall struct {
	kind   schema.GroupKind
	reason string
}

// exportStall follows an owner's conditions.
func (c *Controller) exportStall(ctx context.Context, owner client.Object, conditions []metav1.Condition) {
	key := client.ObjectKeyFromObject(owner)
	progress, _ := settle.ProgressOf(conditions, owner.GetGeneration())
	if progress.Activity != settle.Stuck {
		c.owners.stalls.Delete(key)
	} else if _, had := c.owners.stalls.Swap(key, stall{c.kindOf(owner), progress.Reason}); !had {
		c.expire(ctx, owner)
	}
}

func (c *Controller) exportRollout(ctx context.Context, parent client.Object, phase rollout.Phase, n rollout.Counts) {
	if _, had := c.owners.rollouts.Swap(client.ObjectKeyFromObject(parent), []gauge{
		{phaseDesc, string(phase), 1},
		{targetsDesc, "waiting", n.Waiting}, {targetsDesc, "deferred", n.Deferred}, {targetsDesc, "updating", n.Updating},
		{targetsDesc, "soaking", n.Soaking}, {targetsDesc, "unconfirmed", n.Unconfirmed}, {targetsDesc, "finished", n.Finished},
		{targetsDesc, "failed", n.Failed}, {targetsDesc, "timed_out", n.TimedOut}, {targetsDesc, "regressed", n.Regressed},
		{targetsDesc, "already_broken", n.AlreadyBroken}, {targetsDesc, "skipped", n.Skipped},
	}); !had {
		c.expire(ctx, parent)
	}
}

// countVerdict counts one that has just been stored.
func (c *Controller) countVerdict(before, after assessment.State) {
	if after.Verdict == "" || before.Verdict == after.Verdict && before.Revision == after.Revision && before.Attempt == after.Attempt {
		return
	}
	verdicts.WithLabelValues(c.name, string(after.Verdict)).Inc()
	durations.WithLabelValues(c.name, string(after.Verdict)).Observe(max(0, c.options.Clock.Now().Sub(after.ChangedAt.Time).Seconds()))
}

// startCounters gives a controller's counters their first sample, without which the first increase would go unseen.
func (c *Controller) startCounters() {
	for _, counter := range []*prometheus.CounterVec{heals, prunes, refusals} {
		counter.WithLabelValues(c.name)
	}
	for _, verdict := range []assessment.Verdict{assessment.Effective, assessment.Ineffective, assessment.Inconclusive} {
		verdicts.WithLabelValues(c.name, string(verdict))
	}
}

func (c *Controller) countRefusal(was metav1.Condition, progress settle.Progress) {
	if progress.Reason == delivery.ReasonRefused && was.Reason != delivery.ReasonRefused {
		refusals.WithLabelValues(c.name).Inc()
	}
}
