package settletest

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func secret(name string, data ...string) *corev1.Secret {
	s := &corev1.Secret{ObjectMeta: named(name), StringData: map[string]string{}}
	for pair := range slices.Chunk(data, 2) {
		s.StringData[pair[0]] = pair[1]
	}
	return s
}

func hash(text string) string { return fmt.Sprintf("%.5x", sha256.Sum256([]byte(text))) }

// making returns the test of an operator that creates some objects, once each. Retried is set after its first try has failed.
func making(objects func(w *Widget, retried bool) []client.Object) Test {
	return doingThis(func(ctx context.Context, o *operator, w *Widget) error {
		retried := o.memory["tried"] != ""
		o.memory["tried"] = "yes"
		for _, obj := range objects(w, retried) {
			if err := client.IgnoreAlreadyExists(o.Create(ctx, obj)); err != nil {
				return err
			}
		}
		return nil
	})
}

func makingOne(object func(*Widget) client.Object) Test {
	return making(func(w *Widget, _ bool) []client.Object { return []client.Object{object(w)} })
}

func TestNoiseIsLearnedAndListed(t *testing.T) {
	for name, c := range map[string]struct {
		object func(*Widget) client.Object
		listed string
	}{
		"a password": {func(*Widget) client.Object { return secret("a", "password", rand.Text()) }, "Secret.data.password"},
		"one with punctuation": {func(*Widget) client.Object {
			sum := sha256.Sum256([]byte(rand.Text()))
			return secret("a", "password", base64.StdEncoding.EncodeToString(sum[:]))
		}, "Secret.data.password"},
		"a version":     {func(w *Widget) client.Object { return secret("a", "from", w.ResourceVersion) }, "Secret.data.from"},
		"a hash of UID": {func(w *Widget) client.Object { return secret("a", "of", hash(string(w.UID))) }, "Secret.data.of"},
		"a Unix time":   {func(*Widget) client.Object { return secret("a", "at", fmt.Sprint(time.Now().Unix())) }, "Secret.data.at"},
		"a key":         {func(*Widget) client.Object { return secret("a", "id-"+rand.Text(), "yes") }, "Secret.data"},
		"a name":        {func(w *Widget) client.Object { return secret("a-" + hash(string(w.UID))) }, "the name of Secret default/a-*"},
	} {
		t.Run(name, func(t *testing.T) {
			if summary, err := explore(t, makingOne(c.object)); err != nil || !strings.HasSuffix(summary, "compared:\n  - "+c.listed) {
				t.Errorf("got %q and %v, want a pass that lists only %s", summary, err, c.listed)
			}
		})
	}
}

func TestAHashOfAGeneratedNameIsNoise(t *testing.T) {
	Check(t, doingThis(func(ctx context.Context, o *operator, w *Widget) error {
		var made corev1.SecretList
		if err := o.live.List(ctx, &made); err != nil || len(made.Items) == 1 && w.Status.Note == hash(made.Items[0].Name) {
			return err
		}
		// Each failure leads to a new Secret, with another name.
		s := secret("")
		s.GenerateName = "a-"
		if err := o.DeleteAllOf(ctx, s, client.InNamespace(w.Namespace)); err != nil {
			return err
		}
		if err := o.Create(ctx, s); err != nil {
			return err
		}
		w.Status.Note = hash(s.Name)
		return o.Status().Update(ctx, w)
	}))
}

func TestRareNoiseIsLearnedWhenItFirstShows(t *testing.T) {
	var histories int
	test := makingOne(func(*Widget) client.Object { return secret("a", "rare", fmt.Sprint(histories%17 == 0)) })
	test.Scenario = func(w *World) {
		histories++
		w.Create(widget("a", 1, ""))
	}
	Check(t, test)
}

func TestTheOrderOfAKeyedListIsNoDifferenceAndNoNoise(t *testing.T) {
	summary, err := explore(t, makingOne(func(*Widget) client.Object {
		s := &corev1.Service{ObjectMeta: named("a")}
		for port := range maps.Keys(map[int32]bool{1: true, 2: true, 3: true, 4: true}) {
			s.Spec.Ports = append(s.Spec.Ports, corev1.ServicePort{Name: fmt.Sprint("p", port), Port: port})
		}
		return s
	}))
	if err != nil || strings.Contains(summary, "Service.spec") {
		t.Errorf("got %q and %v, want a pass with no noise", summary, err)
	}
}

func TestARealDifferenceBesideNoiseStillFails(t *testing.T) {
	choose := func(retried bool, first, then string) string {
		return map[bool]string{false: first, true: then}[retried]
	}
	for want, objects := range map[string]func(*Widget, bool) []client.Object{
		`Secret default/a: data.user is "b", not "a"`: func(_ *Widget, retried bool) []client.Object {
			return []client.Object{secret("a", "password", rand.Text(), "user", choose(retried, "a", "b"))}
		},
		`Secret default/b: data.password is "b", not "a"`: func(_ *Widget, retried bool) []client.Object {
			return []client.Object{secret("a", "password", rand.Text()), secret("b", "password", choose(retried, "a", "b"))}
		},
		`data.password is "", but should be set`: func(_ *Widget, retried bool) []client.Object {
			return []client.Object{secret("a", "password", choose(retried, rand.Text(), ""))}
		},
		`should have the word "on"`: func(_ *Widget, retried bool) []client.Object {
			return []client.Object{secret("a", "file", "key="+rand.Text()+" tls="+choose(retried, "on", "off"))}
		},
		`should have as many words`: func(_ *Widget, retried bool) []client.Object {
			return []client.Object{secret("a", "file", rand.Text()+choose(retried, "", " debug"))}
		},
		"should hold the value of data.password in Secret default/a": func(*Widget, bool) []client.Object {
			password := rand.Text()
			return []client.Object{secret("a", "password", password), secret("b", "url", "db://user:"+password+"@host")}
		},
		`spec.initContainers[0].name is "b", not "a"`: func(_ *Widget, retried bool) []client.Object {
			inits := []corev1.Container{{Name: choose(retried, "a", "b")}, {Name: choose(retried, "b", "a")}}
			return []client.Object{&corev1.Pod{ObjectMeta: named("a"), Spec: corev1.PodSpec{InitContainers: inits}}}
		},
	} {
		t.Run(want, func(t *testing.T) {
			test := making(objects)
			test.Without, test.Histories = allFaults&^FailedCalls, 0
			mustFail(t, test, want)
		})
	}
}

func TestANoisyValueThatIsOutOfDateStillFails(t *testing.T) {
	test := doingThis(func(ctx context.Context, o *operator, w *Widget) error {
		if err := client.IgnoreAlreadyExists(o.Create(ctx, configMap(named("a")))); err != nil {
			return err
		}
		patch := fmt.Appendf(nil, `{"data": {"version": %q}}`, w.ResourceVersion)
		_ = o.Patch(ctx, configMap(named("a")), client.RawPatch(types.MergePatchType, patch)) // This is the bug.
		return nil
	})
	test.Without, test.Histories = allFaults&^FailedCalls, 0
	test.Scenario = func(w *World) {
		a := widget("a", 1, "")
		w.Create(a)
		w.Edit(a, func() { a.Spec.Size = 2 })
	}
	mustFail(t, test, "Until it was woken:\n  - ConfigMap default/a: data.version is ")
}

func TestASecondObjectWithARandomNameStillFails(t *testing.T) {
	mustFail(t, doingThis(func(ctx context.Context, o *operator, w *Widget) error {
		if w.Status.Ready {
			return nil
		}
		if err := o.Create(ctx, secret("a-"+hash(rand.Text()))); err != nil {
			return err
		}
		w.Status.Ready = true
		return o.Status().Update(ctx, w)
	}), "there are 2 of Secret default/a-*, not 1")
}

func TestThePrintedIgnoreMakesTheTestPass(t *testing.T) {
	var histories int
	sometimes := making(func(*Widget, bool) []client.Object {
		return []client.Object{secret("a"), configMap(named("a"))}[:1+histories%2]
	})
	sometimes.Scenario = func(w *World) {
		histories++
		w.Create(widget("a", 1, ""))
	}
	tries := making(func(_ *Widget, retried bool) []client.Object {
		env := []corev1.EnvVar{{Name: "RETRIED", Value: fmt.Sprint(retried)}}
		return []client.Object{&corev1.Pod{ObjectMeta: named("a"), Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "a", Env: env}}}}}
	})
	tries.Ignore = []string{"Lease"}
	for want, test := range map[string]Test{`"ConfigMap"`: sometimes, `"Lease", "Pod.spec.containers[a].env[RETRIED].value"`: tries} {
		mustFail(t, test, "\n  Ignore: []string{"+want+"},")
		test.Ignore = nil
		for _, quoted := range regexp.MustCompile(`"[^"]*"`).FindAllString(want, -1) {
			entry, _ := strconv.Unquote(quoted)
			test.Ignore = append(test.Ignore, entry)
		}
		Check(t, test)
	}
}
