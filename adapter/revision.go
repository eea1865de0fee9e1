package adapter

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/utils/ptr"
)

var errNameLost = errors.New("so it is not known whether the spec still has that content; correct the spec if need be, and then change retryToken")

// nameContent returns the revision of a job that gives none. Content that is stored keeps its name, and
// other content gets a random one. Unlike a hash, that tells nothing of a password in it.
func (r *rolloutRun[C, Content]) nameContent(ctx context.Context) (string, error) {
	_, digest, err := encode(r.job.Content)
	if err != nil {
		return "", err
	}
	digests := map[string]string{}
	for revision, pack := range r.shelf.packed {
		digests[revision] = pack.digest
	}
	// A run that is not remembered may be another leader's, which has named the same content.
	run := r.job.State
	if revision := r.revisionWith(digest, digests); revision != "" && (digests[run.Revision] != "" || revision == run.NextRevision) {
		return revision, nil
	}

	if err := r.shelf.list(ctx, "", true); err != nil {
		return "", err
	}
	for _, secret := range r.shelf.secrets {
		if partsOf(secret) > 0 {
			digests[secret.Annotations[annotationRevision]] = secret.Annotations[annotationDigest]
		}
	}
	for revision, content := range ptr.Deref(r.job.Contents, nil) {
		if _, digests[revision], err = encode(content); err != nil {
			return "", err
		}
	}
	if revision := r.revisionWith(digest, digests); revision != "" {
		return revision, nil
	}
	// Under a new name, content that has failed or was aborted would go out again.
	policy := &r.job.Policy
	stopped := run.Stop.Reason != "" || run.Revision != "" && run.Revision == policy.AbortRevision
	if stopped && digests[run.Revision] == "" && (policy.RetryToken == "" || policy.RetryToken == run.RetryToken) {
		return "", fmt.Errorf("the Secrets of revision %s, whose run has stopped, were deleted, %w", run.Revision, errNameLost)
	}
	return strings.ToLower(rand.Text()[:16]), nil
}

// revisionWith returns a revision that has a digest, if there is one. It prefers the run's own.
func (r *rolloutRun[C, Content]) revisionWith(digest string, digests map[string]string) string {
	for _, revision := range append([]string{r.job.State.Revision}, slices.Sorted(maps.Keys(digests))...) {
		if digests[revision] == digest {
			return revision
		}
	}
	return ""
}
