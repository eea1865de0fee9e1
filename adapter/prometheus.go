package adapter

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/util/yaml"
)

// largestAnswer bounds what is read of one answer.
const largestAnswer = 64 << 20

// Prometheus is a server with Prometheus's HTTP API. Take its address from whoever runs
// the operator, and never from a resource that others can write.
type Prometheus struct {
	// URL is the server's base address, such as http://prometheus.monitoring:9090.
	URL string
	// Client adds credentials or certificates. Nil means http.DefaultClient.
	Client *http.Client
}

// get returns the body and the header of a successful answer. Each request has a timeout
// of its own. The errors reach a status that others can read, so they leave out the URL.
func (p *Prometheus) get(ctx context.Context, endpoint string, query url.Values) ([]byte, http.Header, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, strings.TrimSuffix(p.URL, "/")+"/api/v1/"+endpoint+"?"+query.Encode(), nil)
	if err != nil {
		return nil, nil, errors.New("the URL of Prometheus is not valid")
	}
	response, err := cmp.Or(p.Client, http.DefaultClient).Do(request)
	if err != nil {
		return nil, nil, fmt.Errorf("no answer from Prometheus: %w", steadyError{errors.Unwrap(err)})
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(io.LimitReader(response.Body, largestAnswer+1))
	switch {
	case err != nil:
		return nil, nil, fmt.Errorf("no whole answer from Prometheus: %w", steadyError{err})
	case len(body) > largestAnswer:
		return nil, nil, errors.New("the answer from Prometheus is over 64 MiB; ask for fewer series")
	case response.StatusCode != http.StatusOK:
		var failure struct{ Error string }
		_ = json.Unmarshal(body, &failure) // A proxy's page has no such field.
		return nil, nil, prometheusError{response.StatusCode, cmp.Or(localAddress.ReplaceAllString(failure.Error, ""), "no reason given for /api/v1/"+endpoint)}
	}
	return body, response.Header, nil
}

// localAddress is the part of a network error that differs with each try, as in "read tcp 10.0.0.5:43122->".
var localAddress = regexp.MustCompile(`\S+:\d+->`)

// A steadyError leaves that out. Each new message is stored in a status, which causes another reconcile.
type steadyError struct{ cause error }

func (e steadyError) Error() string { return localAddress.ReplaceAllString(e.cause.Error(), "") }
func (e steadyError) Unwrap() error { return e.cause }

// prometheusError is an answer whose HTTP status is not 200.
type prometheusError struct {
	code   int
	reason string
}

func (e prometheusError) Error() string {
	return fmt.Sprintf("%d %s from Prometheus: %s", e.code, http.StatusText(e.code), e.reason)
}

// externalLabels returns the labels that Prometheus adds to alerts and series on their way
// to other systems. Its own API leaves them out, and only its configuration has them.
func (p *Prometheus) externalLabels(ctx context.Context) (map[string]string, error) {
	body, _, err := p.get(ctx, "status/config", nil)
	// Thanos and others have no such endpoint, and their answers have these labels already.
	if failure := (prometheusError{}); errors.As(err, &failure) && (failure.code == http.StatusNotFound || failure.code == http.StatusBadRequest) {
		return nil, nil
	}
	var answer struct{ Data struct{ YAML string } }
	var config struct {
		Global struct {
			ExternalLabels map[string]string `json:"external_labels"`
		}
	}
	if err == nil {
		err = json.Unmarshal(body, &answer)
	}
	if err == nil {
		err = yaml.Unmarshal([]byte(answer.Data.YAML), &config)
	}
	if err != nil {
		return nil, fmt.Errorf("read the external labels from /api/v1/status/config: %w", err)
	}
	return config.Global.ExternalLabels, nil
}
