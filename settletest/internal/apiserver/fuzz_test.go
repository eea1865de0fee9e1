package apiserver_test

import (
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"github.com/settle/settle/settletest/internal/apiserver"
)

// sender returns a function that sends a request. Its form is a method and a content type.
func sender(catalog *apiserver.Catalog, server *apiserver.Server) func(form [2]string, path, query, body string) (answer []byte, wrote bool, err error) {
	return func(form [2]string, path, query, body string) ([]byte, bool, error) {
		r, err := catalog.Parse(&http.Request{
			Method: form[0], URL: &url.URL{Path: path, RawQuery: query},
			Header: http.Header{"Content-Type": {form[1]}}, Body: io.NopCloser(strings.NewReader(body)),
		})
		if err != nil {
			return nil, false, err
		}
		answer, err := server.Do(r)
		return answer, r.Writes(), err
	}
}

func FuzzARequestIsAnsweredOrChangesNothing(f *testing.F) {
	catalog, err := apiserver.NewCatalog(crds)
	if err != nil {
		f.Fatal(err)
	}
	forms := [][2]string{
		{http.MethodPost, "application/json"}, {http.MethodGet}, {http.MethodPut, "application/json"}, {http.MethodDelete, "application/json"},
		{http.MethodPatch, string(types.MergePatchType)}, {http.MethodPatch, string(types.JSONPatchType)},
		{http.MethodPatch, string(types.StrategicMergePatchType)}, {http.MethodPatch, string(types.ApplyYAMLPatchType)},
	}
	const (
		path = "/api/v1/namespaces/default/configmaps"
		one  = `{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"a","labels":{"b":"c"}},"data":{"d":"e"}}`
	)
	f.Add(uint8(0), path, "dryRun=All", `{"metadata":{"generateName":"b-"}}`)
	f.Add(uint8(1), path, "limit=1&continue=&labelSelector=b&fieldSelector=metadata.name%3Da", "")
	f.Add(uint8(1), "/apis/apps/v1", "", "")
	f.Add(uint8(3), path+"/a", "", `{"propagationPolicy":"Foreground","preconditions":{"uid":"x"}}`)
	f.Add(uint8(5), path+"/a", "", `[{"op":"replace","path":"/data/d","value":"f"}]`)
	for _, form := range []uint8{2, 4, 6, 7} {
		f.Add(form, path+"/a", "fieldManager=m&force=true", strings.Replace(one, `"e"`, `"f"`, 1))
	}
	f.Fuzz(func(t *testing.T, form uint8, target, query, body string) {
		server := apiserver.New(catalog, 0)
		send := sender(catalog, server)
		if _, _, err := send(forms[0], path, "", one); err != nil {
			t.Fatal(err)
		}
		before := len(server.Log())
		answer, wrote, err := send(forms[int(form)%len(forms)], target, query, body)
		if err == nil && !json.Valid(answer) {
			t.Errorf("the answer is not JSON: %s", answer)
		}
		if changes := server.Log()[before:]; len(changes) > 0 && (err != nil || !wrote) {
			t.Errorf("%v changed, with the error %v", changes[0].Key, err)
		}
	})
}

func FuzzACRDIsRefusedOrServed(f *testing.F) {
	seed, err := os.ReadFile(filepath.Join(crds, "widgets.yaml"))
	if err != nil {
		f.Fatal(err)
	}
	f.Add(seed)
	f.Add([]byte("{kind: CustomResourceDefinition, spec: {versions: [{served: true}]}}"))
	for _, schema := range []string{"$ref: '#/definitions/a'", "pattern: '('", "type: [string, object]", "x-kubernetes-list-type: map", "items: [{}]", "default: {a: null}"} {
		f.Add([]byte(strings.Replace(string(seed), "mode: {type: string}", "mode: {"+schema+"}", 1)))
	}
	file := filepath.Join(f.TempDir(), "crd.yaml")
	f.Fuzz(func(t *testing.T, crd []byte) {
		if err := os.WriteFile(file, crd, 0o600); err != nil {
			t.Fatal(err)
		}
		catalog, err := apiserver.NewCatalog(file)
		if err != nil {
			if !strings.Contains(err.Error(), file) {
				t.Errorf("the error does not name the file: %v", err)
			}
			return
		}
		const (
			path   = "/apis/example.com/v1/namespaces/default/widgets"
			widget = `{"apiVersion":"example.com/v1","kind":"Widget","metadata":{"name":"a"},"spec":{"size":1,"mode":"b","tags":["c"],"ports":[{"name":"d"}]}}`
		)
		server := apiserver.New(catalog, 0)
		for _, request := range [][3]string{{http.MethodPost, "application/json", path}, {http.MethodPatch, string(types.ApplyYAMLPatchType), path + "/a"}} {
			before := len(server.Log())
			answer, _, err := sender(catalog, server)([2]string(request[:2]), request[2], "fieldManager=m", widget)
			if err == nil && !json.Valid(answer) || err != nil && len(server.Log()) > before {
				t.Errorf("%s gave %s and the error %v, with %d changes", request[0], answer, err, len(server.Log())-before)
			}
		}
	})
}
