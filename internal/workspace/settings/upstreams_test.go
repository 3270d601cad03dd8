package settings

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"
)

func TestFaultyServerSettingsAreRefusedWithoutQuotingThem(t *testing.T) {
	for text, want := range map[string]string{
		`upstreams: [{name: a, http: {url: "localhost:9000"}}]`:                "not a valid http:// or https:// URL",
		`upstreams: [{name: a, mcp: {url: "http://u:hunter2@h:port"}}]`:        "not a valid http:// or https:// URL",
		`upstreams: [{name: a, mcp: {command: [x], headers: {A: b}}}]`:         "headers go with a url",
		`upstreams: [{name: a, mcp: {}}]`:                                      "either a command or a url",
		`upstreams: [{name: a, http: {url: "http://h"}, grpc: {target: h:1}}]`: "exactly one",
		`state: {url: "http://:hunter2@h"}`:                                    "not a valid redis://",
		`upstreams: [{name: a, http: {url: "${ORDERS_URL}"}}]`:                 "",
		`state: {url: "rediss://:${PASSWORD}@h", ca_file: ca.pem}`:             "",

		`upstreams: [{name: a, mcp: {url: "https://h", oauth: {grant: login}}}]`:                                                  "",
		`upstreams: [{name: a, mcp: {command: [x], oauth: {grant: login}}}]`:                                                      "go with a url",
		`upstreams: [{name: a, mcp: {url: "https://h", headers: {authorization: hunter2}, oauth: {grant: login}}}]`:               "headers also has",
		`upstreams: [{name: a, mcp: {url: "https://h", oauth: {grant: login, client_id: c, client_secret_env: hunter2!}}}]`:       "not the name of",
		`upstreams: [{name: a, http: {url: "https://h", oauth: {grant: token_exchange, client_id: c, token_url: "http://h/t"}}}]`: "needs https",
		`upstreams: [{name: a, http: {url: "https://h", oauth: {grant: client_credentials, client_id: c, token_url: "${T}"}}}]`:   "client_secret_env",
	} {
		_, problems := Load(fstest.MapFS{"dogwood.yaml": {Data: []byte(text)}}, nil)
		if want == "" && len(problems) > 0 || want != "" && (len(problems) != 1 || !strings.Contains(problems[0].Message, want) || strings.Contains(problems[0].Message, "hunter2")) {
			t.Errorf("%s: got %v, want %q", text, problems, want)
		}
	}
}

func TestOnlyBracedVariablesAreExpandedAndOnlyOnce(t *testing.T) {
	t.Setenv("FIRST", "${SECOND}")
	t.Setenv("EMPTY", "")
	if got, err := ExpandVariables("${FIRST} [${EMPTY}] $FIRST $${FIRST} ${1}"); err != nil || got != "${SECOND} [] $FIRST ${FIRST} ${1}" {
		t.Errorf("got %q, %v", got, err)
	}
	if _, err := ExpandVariables("${DOGWOOD_TEST_UNSET}"); fmt.Sprint(err) != "the environment variable DOGWOOD_TEST_UNSET is not set" {
		t.Errorf("got %v", err)
	}
}
