package diff

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base32"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/settle/settle/internal/text"
)

// Subject is what to fingerprint.
type Subject struct {
	// Object is required, and may be typed or unstructured.
	Object runtime.Object
	// Dependencies are other objects whose content counts as part of this
	// one's, such as those that [ConfigMaps] lists. Their order does not matter.
	Dependencies []Dependency
	// Metadata makes the labels and annotations of the object and of its
	// dependencies count. Set it for a desired object; on a live one, others
	// write there too.
	Metadata bool
	// SecretKey makes the fingerprint an HMAC. It is required when a Secret's
	// values count, as anyone could test guesses against a plain hash. Use at
	// least 16 random bytes, and keep them secret and the same: another key
	// gives other fingerprints.
	SecretKey []byte
}

// Dependency is the outcome of reading one object.
type Dependency struct {
	// Name tells the dependency from the others, and counts in the fingerprint.
	Name string
	// Object is what was read. It is required unless Err is set.
	Object runtime.Object
	// Err is the error of the read. A NotFound error of the API says that the
	// object is absent, which is a value of its own. After any other there is
	// no fingerprint.
	Err error
}

const (
	fingerprintPrefix = "v1-"
	minSecretKey      = 16
)

// Fingerprint returns a hash of an object's functional content: all but its
// apiVersion, kind, metadata and status, and the paths that the policy ignores.
// It is "v1-" and 52 lower-case letters and digits, so it fits in a label value.
// The same subject and policy give the same fingerprint in every release.
//
// For that reason it uses nothing that Compare knows about built-in kinds,
// except that a Secret's stringData is part of its data: lists keep their order
// and quantities and durations their spelling, unless the policy declares them.
// Compare a fingerprint only with one of the same origin, live with live and
// desired with desired.
func (d *Differ) Fingerprint(subject Subject) (string, error) {
	if d == nil {
		return "", errNoDiffer
	}
	keyed := len(subject.SecretKey) > 0
	if keyed && len(subject.SecretKey) < minSecretKey {
		return "", fmt.Errorf("secretKey: has %d bytes; use at least %d random ones", len(subject.SecretKey), minSecretKey)
	}
	e := encoder{buf: make([]byte, 0, 2048)}
	if err := d.encodeObject(&e, subject.Object, subject.Metadata, keyed); err != nil {
		return "", fmt.Errorf("object: %w", err)
	}
	dependencies := slices.Clone(subject.Dependencies)
	slices.SortFunc(dependencies, func(a, b Dependency) int { return strings.Compare(a.Name, b.Name) })
	for i, dependency := range dependencies {
		e.text(tagString, dependency.Name)
		var err error
		switch {
		case dependency.Name == "" || i+1 < len(dependencies) && dependency.Name == dependencies[i+1].Name:
			err = errors.New("the name is empty or repeated; give each dependency its own")
		case dependency.Err == nil:
			err = d.encodeObject(&e, dependency.Object, subject.Metadata, keyed)
		case apierrors.IsNotFound(dependency.Err):
			e.buf = append(e.buf, tagNull)
		default:
			err = fmt.Errorf("could not be read, so there is no fingerprint: %w", dependency.Err)
		}
		if err != nil {
			return "", fmt.Errorf("dependencies[%q]: %w", text.Message(dependency.Name), err)
		}
	}

	hash := sha256.New()
	if keyed {
		hash = hmac.New(sha256.New, subject.SecretKey)
	}
	hash.Write(e.buf)
	return fingerprintPrefix + lowerBase32.EncodeToString(hash.Sum(nil)), nil
}

var lowerBase32 = base32.NewEncoding("abcdefghijklmnopqrstuvwxyz234567").WithPadding(base32.NoPadding)

func (d *Differ) encodeObject(e *encoder, obj runtime.Object, withMetadata, keyed bool) error {
	id, fields, err := read(obj)
	switch {
	case err != nil:
		return err
	case fields == nil:
		return errors.New("is required; pass the object that was read")
	case id.Kind == "":
		return errNoKind
	}
	root, _ := d.rulesFor(id)
	if fields, err = foldStringData(id, fields, root); err != nil {
		return err
	}
	omit := []string{"apiVersion", "kind", "status", "metadata"}
	if withMetadata {
		if metadata := functionalMetadata(fields["metadata"]); len(metadata) > 0 {
			fields, omit = maps.Clone(fields), omit[:3]
			fields["metadata"] = metadata
		}
	}
	if e.fields(fields, root, omit...); e.err != nil {
		again := encoder{namesPaths: true}
		again.fields(fields, root, omit...)
		return again.err
	}
	if e.sawSecret && !keyed {
		return errors.New("holds a Secret's values, which could be guessed from a plain hash; set SecretKey, or ignore them in the policy")
	}
	return nil
}

// functionalMetadata returns an object's labels and annotations, without those
// that change on their own. kubectl's also holds a copy of a Secret's values.
func functionalMetadata(all any) map[string]any {
	metadata := map[string]any{
		"labels": dig(all, "labels"),
		"annotations": without(asMap(dig(all, "annotations")),
			kubectlLastApplied, "deployment.kubernetes.io/revision", "deprecated.daemonset.template.generation"),
	}
	maps.DeleteFunc(metadata, func(_ string, values any) bool { return len(asMap(values)) == 0 })
	return metadata
}
