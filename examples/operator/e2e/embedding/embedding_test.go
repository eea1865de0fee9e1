package embedding

import (
	"io/fs"
	"os"
	"path"
	"reflect"
	"regexp"
	"strings"
	"testing"
)

// reach adds the named types that a value of t can hold.
func reach(t reflect.Type, found map[string]bool) {
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map:
		reach(t.Elem(), found)
	case reflect.Struct:
		if name := t.PkgPath() + "." + t.Name(); !found[name] {
			found[name] = true
			for field := range t.Fields() {
				reach(field.Type, found)
			}
		}
	}
}

func TestEmbeddingHoldsEveryTypeThatHasDeepCopy(t *testing.T) {
	embedded := map[string]bool{}
	reach(reflect.TypeFor[Embedding](), embedded)

	library, checked := os.DirFS("../../../.."), 0
	deepCopy := regexp.MustCompile(`func \(in \*([A-Z]\w*)\) DeepCopyInto`)
	err := fs.WalkDir(library, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (name == "examples" || name == "internal" || name == ".git"):
			return fs.SkipDir
		case !strings.HasSuffix(name, "zz_generated.deepcopy.go"):
			return nil
		}
		source, err := fs.ReadFile(library, name)
		for _, match := range deepCopy.FindAllStringSubmatch(string(source), -1) {
			checked++
			if typeName := path.Join("github.com/settle/settle", path.Dir(name)) + "." + match[1]; !embedded[typeName] {
				t.Errorf("add %s to Embedding, and run make generate", typeName)
			}
		}
		return err
	})
	if err != nil || checked == 0 {
		t.Errorf("checked %d types: %v", checked, err)
	}
}
