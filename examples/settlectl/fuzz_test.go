package main

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode"
)

// The fuzzer chooses a flag's value and the standard input, and never a file's name.
func FuzzFlagsAndInput(f *testing.F) {
	const deployment = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: "a\u001b"}, spec: {replicas: 1}}`
	cases := []struct{ command, value, stdin string }{
		{"assess --changed-at VALUE a=-", "240", `{"status":"success","data":{"resultType":"matrix","result":[{"metric":{"a":"b"},"values":[
			[60,"1"],[120,"2"],[180,"1"],[240,"1e3"],[600,"0"],[660,"NaN"],[720,"-5"],[780,"9"],[840,"9"],[900,"9"]]}]}}`},
		{"health --now VALUE -", "2030-01-01T00:00:00Z", deployment},
		{"health --metric VALUE -", "errorRate=0.01", deployment},
		{"diff --ignore VALUE - testdata/files/live.yaml", "/metadata/a~1b*", deployment},
		{"timeline --group VALUE -f -", "cert-manager.io", "effectivenessAssessment: {stabilizationWindow: 2h}"},
		{"resync --kind VALUE -f -", "Bucket", "reconcile: {defaultResyncPeriod: 1e+06, resourceResyncPeriods: {Bucket: 0.5}}"},
		{"plan --update-time VALUE -f -", "90s", "{rollout: {maxUpdate: 50%}, targets: [{name: a}, {name: b}]}"},
		{"demo --then VALUE --targets 1", "v3=10m", ""},
	}
	for i, c := range cases {
		f.Add(uint8(i), c.value, c.stdin, i%2 == 1)
	}
	f.Fuzz(func(t *testing.T, choice uint8, value, stdin string, asJSON bool) {
		words := strings.Fields(cases[int(choice)%len(cases)].command)
		args := []string{words[0], "-o", "text", words[1], value}
		if asJSON {
			args[2] = "json"
		}
		code, stdout, stderr := settlectl(strings.NewReader(stdin), append(args, words[3:]...)...)
		switch refused := code == exitBadInput; {
		case refused == (stderr == ""), refused != (stdout == ""):
			t.Errorf("exit %d with standard error %q and standard output %q", code, stderr, stdout)
		case asJSON && !refused && !json.Valid([]byte(stdout)):
			t.Errorf("this is not JSON: %s", stdout)
		case strings.ContainsFunc(stdout+stderr, func(r rune) bool { return r != '\n' && !unicode.IsGraphic(r) }):
			t.Errorf("a control character reached the terminal: %q", stdout+stderr)
		}
	})
}
