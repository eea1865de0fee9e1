package assessment_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/settle/settle/assessment"
)

func matrix(result, rest string) string {
	return `{"status":"success","data":{"resultType":"matrix","result":[` + result + `]}` + rest + `}`
}

func TestParseAnswer(t *testing.T) {
	query := assessment.Query{Rule: "m"}
	got, err := assessment.ParseAnswer(query, []byte(matrix(`
		{"metric":{"pod":"a\"b","__name__":"up","job":"web"},"values":[[1893456000,"0.5"],[ 1893456000.25 , "+Inf" ],[1893456060,"NaN"]]},
		{"metric":{},"values":[]}`, `,"infos":["metric might not be a counter"],"warnings":["PromQL info: metric might not be a counter"]`)))
	want := assessment.Answer{Query: query, Series: []assessment.Series{
		{Name: `up{job="web", pod="a\"b"}`, Samples: []assessment.Sample{
			{At: t0, Value: 0.5}, {At: t0.Add(250 * time.Millisecond), Value: math.Inf(1)}, {At: t0.Add(minute), Value: gap},
		}},
		{},
	}}
	if diff := cmp.Diff(want, got, cmpopts.EquateNaNs(), cmpopts.EquateEmpty()); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

var unusable = map[string]struct {
	refused bool
	says    string
}{
	matrix("", `,"warnings":["store is down"]`):                        {false, "may be partial: store is down"},
	matrix("", `,"warnings":["PromQL info: a","store is down"]`):       {false, "may be partial: store is down"},
	matrix("", `,"warnings":["PromQL warning: no bucket label"]`):      {false, "may be partial: PromQL warning"},
	matrix("", `,"isPartial":true`):                                    {false, "partial"},
	matrix(`{"histograms":[[1,{"count":"2"}]]}`, ""):                   {false, "native histogram"},
	`{"status":"error","error":"too many samples"}`:                    {true, "too many samples"},
	`{"status":"success","data":{"resultType":"vector","result":[]}}`:  {true, `"vector", not a range`},
	`{"status":"success","data":{"resultType":"scalar","result":[1]}}`: {true, `"scalar", not a range`},
	`{"status":"success","data":{"resultType":"matrix"}}`:              {true, "data.result is missing"},
	`{"resultType":"matrix","result":[]}`:                              {true, "status"},
	`<html>`:                                                           {true, "not Prometheus's JSON"},
	matrix(`{"value":[1,"2"]}`, ""):                                    {true, "data.result[0].values is missing"},
	matrix(`{"values":[[1,"1,5"]]}`, ""):                               {true, `data.result[0]: the sample [1,"1,5"]`},
	matrix(`{"values":[[1893456000000,"1"]]}`, ""):                     {true, "Unix seconds"},
	matrix(`{"values":[null]}`, ""):                                    {true, "the sample null"},
	matrix(`{"values":[["1,2"]]}`, ""):                                 {true, `the sample ["1,2"]`},
	matrix(`{"values":["1,2"]}`, ""):                                   {true, "the sample"},
}

func TestAnAnswerThatIsNotWholeSaysWhy(t *testing.T) {
	for body, want := range unusable {
		answer, err := assessment.ParseAnswer(assessment.Query{}, []byte(body))
		if (err != nil) != want.refused || !strings.Contains(fmt.Sprint(answer.Err), want.says) {
			t.Errorf("%s: got the error %v, and in the answer %v", body, err, answer.Err)
		}
	}
}

func FuzzParseAnswer(f *testing.F) {
	f.Add([]byte(matrix(`{"metric":{"a":"b"},"values":[[1893456000.25,"0.5"],[ 1 , "NaN" ]]},{"values":[]}`, "")))
	for body := range unusable {
		f.Add([]byte(body))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		answer, err := assessment.ParseAnswer(assessment.Query{}, body)
		if err != nil {
			if answer.Err == nil || answer.Series != nil {
				t.Errorf("an answer that was refused could be judged: %+v", answer)
			}
			return
		}
		// Read the samples again, the slow way.
		var response struct {
			Data struct{ Result json.RawMessage }
		}
		var results []struct{ Values [][]any }
		err = json.Unmarshal(body, &response)
		decoder := json.NewDecoder(bytes.NewReader(response.Data.Result))
		decoder.UseNumber()
		if err := errors.Join(err, decoder.Decode(&results)); err != nil || len(results) != len(answer.Series) {
			t.Fatalf("got %d series of %d: %v", len(answer.Series), len(results), err)
		}
		number := func(v any) float64 {
			n, _ := strconv.ParseFloat(strings.TrimSpace(fmt.Sprint(v)), 64)
			return n
		}
		for i, result := range results {
			for j, pair := range result.Values {
				got := answer.Series[i].Samples[j]
				if len(pair) != 2 || math.Abs(float64(got.At.UnixMilli())-1000*number(pair[0])) > 0.5 ||
					!cmp.Equal(got.Value, number(pair[1]), cmpopts.EquateNaNs()) {
					t.Errorf("%q was read as %v", pair, got)
				}
			}
		}
	})
}
