package health

import (
	"context"
	"slices"
)

// Suite is a compiled list of checks, from [Compilers.Compile]. It is safe for
// concurrent use.
type Suite struct {
	checks []*CompiledCheck
}

// Checks returns the checks in order, for a caller that reads for each its own
// [Query] and joins the reports with [Merge].
func (s *Suite) Checks() []*CompiledCheck {
	if s == nil {
		return nil
	}
	return slices.Clone(s.checks)
}

// ForFeature returns the checks of one feature, and those that name none.
func (s *Suite) ForFeature(feature FeatureID) *Suite {
	if s == nil {
		return nil
	}
	return &Suite{checks: slices.DeleteFunc(s.Checks(), func(c *CompiledCheck) bool {
		return c.check.FeatureID != "" && c.check.FeatureID != feature
	})}
}

// Evaluate runs every check over one snapshot. The report has each object that
// some check selects, once, with its worst result. A suite with no checks is
// Healthy; a nil one, which is what a failed compile gives, is Unknown.
func (s *Suite) Evaluate(ctx context.Context, snapshot Snapshot) Report {
	if s == nil {
		return Report{Status: Unknown, Message: "the checks were not compiled"}
	}
	if snapshot.Err != nil {
		return failedRead(snapshot.Err)
	}
	total := Report{Status: Healthy}
	worst := make([]ObjectResult, len(snapshot.Objects))
	for _, c := range s.checks {
		report, indexes := c.evaluate(ctx, snapshot)
		for i, r := range report.Objects {
			if kept := &worst[indexes[i]]; kept.Status == "" || r.Status.WorseThan(kept.Status) {
				*kept = r
			}
		}
		total = Merge(total, Report{Status: report.Status, Message: report.Message})
	}
	total.Objects = slices.DeleteFunc(worst, func(r ObjectResult) bool { return r.Status == "" })
	return total
}
