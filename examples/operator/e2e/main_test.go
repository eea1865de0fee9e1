//go:build e2e && unix

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/settle/settle/examples/operator/e2e/testbed"
)

// The programs under test.
var operatorProgram, mirrorProgram, tenantProgram string

func TestMain(m *testing.M) { os.Exit(buildAndRun(m)) }

func buildAndRun(m *testing.M) int {
	log.SetLogger(logr.Discard())
	dir, err := os.MkdirTemp("", "settle-e2e-")
	if err != nil {
		fmt.Println(err)
		return 1
	}
	defer func() { _ = os.RemoveAll(dir) }()
	if output, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", dir, "../cmd/...").CombinedOutput(); err != nil {
		fmt.Printf("build the programs: %v\n%s", err, output)
		return 1
	}
	operatorProgram, mirrorProgram, tenantProgram = filepath.Join(dir, "operator"), filepath.Join(dir, "mirror"), filepath.Join(dir, "tenant")
	return m.Run()
}

// TestControlPlane starts the clusters once. Each scenario has namespaces and
// operator processes of its own in them.
func TestControlPlane(t *testing.T) {
	crds := []string{"../config/crd"}
	clusters := testbed.Start(t,
		testbed.Options{Name: "hub", CRDs: crds, Workloads: true},
		testbed.Options{Name: "east", Workloads: true},
		testbed.Options{Name: "west", Workloads: true},
		testbed.Options{Name: "spare", CRDs: crds})
	hub, east, west, spare := newSite(t, clusters[0]), newSite(t, clusters[1]), newSite(t, clusters[2]), newSite(t, clusters[3])

	// Only these take a cluster down, so they have the spare one in turn.
	t.Run("Outages", func(t *testing.T) {
		t.Parallel()
		t.Run("MemberThatIsDownIsDeferredThenCaughtUp", func(t *testing.T) { memberDown(newScene(t, hub, east, spare)) })
		t.Run("RestoredHubRebuildsItsCacheAndHoldsPruning", func(t *testing.T) { hubRestored(newScene(t, spare, east)) })
		t.Run("RestoreIsNoticedAfterTheLeaseIsLost", func(t *testing.T) { hubRestoredSlowly(newScene(t, spare, east)) })
	})
	for _, scenario := range []struct {
		name string
		play func(*scene)
	}{
		{"StandbyFinishesForAKilledLeader", leaderKilled},
		{"MembersJoinChangeCredentialsAndLeaveInMidRollout", membersComeAndGo},
		{"LargeRevisionGoesOutFailsAndRollsBack", largeRevision},
		{"TwoReplicasShareAFleetAndAMemberMoves", twoReplicas},
		{"AddOnWithACRDNeedsTheFlag", addOn},
		{"ShippedAlertsFireAndClear", shippedAlerts},
		{"RolloutKeepsOrderAndCap", orderAndCap},
		{"BadRevisionHaltsAndRollsBackWhenAsked", haltAndRollBack},
		{"ChecksAndCapOfASveltosProfileStopARollout", sveltosProfile},
		{"ParentNamesTheTargetAndTheCause", causesOfRealControllers},
		{"ChangeThatSomeoneElseMadeIsAssessed", remediation},
		{"FiringAlertMakesAChangeIneffective", firingAlert},
		{"RegressionDuringASoakStopsTheRunAndAFixByHandStays", regressionInSoak},
		{"PrometheusOutageRollsNothingBack", prometheusOutage},
		{"MetricRuleOfTheSpecFailsAChange", metricRule},
		{"DeletedObjectAndExactDriftAreHealedInSeconds", watchedDrift},
		{"NewLeaderWithALaggingCacheCreatesNothingTwice", newLeaderLags},
		{"TenantIsMadeHealedPrunedAndRemoved", tenantLife},
		{"HandEditIsHealedToTheTargetsOwnRevision", handEdit},
		{"EmptiedSourceDeletesNothingUntilApproved", emptiedSource},
		{"SampleTurnsReadyAndThenCausesNoWrites", sampleThenIdle},
		{"HeldWatchIsSkipped", heldWatchGuarded},
		{"HeldWatchWithoutTheGuardRepeatsAWrite", heldWatchUnguarded},
		{"ObjectsRestoredUnderNewUIDsAreAdopted", newUIDs},
		{"DeletionLeavesDeliveredObjects", deletion},
		{"BadSpecStallsAndTouchesNothing", badSpec},
		{"PlainClientGoControllerCopiesAndHeals", mirrorHeals},
		{"ObjectsThatKubectlMadeMoveAsTheGuideSays", moveFromKubectl},
		{"EveryPolicyAndStateFitsInACRD", embeddedTypes},
	} {
		t.Run(scenario.name, func(t *testing.T) {
			t.Parallel()
			scenario.play(newScene(t, hub, east, west))
		})
	}
}
