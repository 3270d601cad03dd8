package upstream

import (
	"io"
	"net/http"
	"net/url"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/runtime"
)

func TestAQueryHasTheStylesThatTheContractNames(t *testing.T) {
	t.Parallel()
	r := startRig(t, httpAt(serve(t, func(w http.ResponseWriter, r *http.Request) {
		query, _ := url.QueryUnescape(r.URL.RawQuery)
		_, _ = io.WriteString(w, query)
	}).URL))
	tool := routed(contract.Upstream{Method: "GET", Path: "/a?where[shop]=1&mode=x", QueryStyles: map[string]string{
		"where": "brackets", "mode": "brackets", "c": "commas", "s": "spaces", "p": "pipes", "j": "json",
	}})
	for arguments, want := range map[string]string{
		`{"where":{"made":{"gte":5},"id":["a","b"]},"z":[1,2]}`:  "&where[id][0]=a&where[id][1]=b&where[made][gte]=5&z=1&z=2",
		`{"c":["a b",null,1.10],"s":["a,b",true],"p":["a","b"]}`: "&c=a b,1.10&p=a|b&s=a,b true",
		`{"c":[],"p":"a","j":null}`:                              "&p=a",
		`{"j":["a",{"b":1}]}`:                                    `&j=["a",{"b":1}]`,
		`{"j":"a"}`:                                              `&j="a"`,
	} {
		equal(t, r.succeeds(tool, arguments), string(jsonvalue.Quote("mode=x&where[shop]=1"+want)))
	}
	for arguments, want := range map[string]string{
		`{"c":["a,b"]}`:            `texts without ","`,
		`{"c":"a,b"}`:              `texts without ","`,
		`{"j[0]":"a"}`:             "Put all of j in",
		`{"z":"me","z[]":"boss"}`:  "Put all of z in",
		`{"p":[["a"]]}`:            "Put only numbers",
		`{"where":{"a][b":1}}`:     "Use no key in where ",
		`{"where":{"shop":2}}`:     "Leave out where[shop],",
		`{"where":{"shop":[2]}}`:   "Leave out where[shop][0],",
		`{"where":"all"}`:          "Leave out where,",
		`{"mode":{"other":"one"}}`: "Leave out mode[other],",
	} {
		equal(t, r.fails(tool, arguments, runtime.NotReached, want).Type, runtime.ParamInvalid)
	}
}
