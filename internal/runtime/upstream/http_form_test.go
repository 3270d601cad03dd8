package upstream

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/testenv"
)

func TestABodyIsAFormWhenTheContractSaysSo(t *testing.T) {
	t.Parallel()
	settings := httpAt(serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		fmt.Fprintf(w, "%s %s %s%v %s", r.Method, r.RequestURI, r.Header.Get("Content-Type"), r.TransferEncoding, body)
	}).URL)
	settings.HTTP.Headers = map[string]string{"Content-Type": "application/json"}
	r := startRig(t, settings)
	plain, brackets := contract.Upstream{Encoding: contract.Form}, contract.Upstream{Encoding: contract.FormBrackets}
	whole := contract.Upstream{Body: "body", Encoding: contract.Form}
	const (
		label  = " application/x-www-form-urlencoded[] "
		nested = `{"tag":["x",null,"y"],"card":{"cvc":1},"rows":[{"n":2}],"none":null,"empty":[]}`
	)
	for _, c := range []struct {
		route           contract.Upstream
		arguments, want string
	}{
		{plain, `{"to":"+1 &admin=1","n":12345678901234567890,"x":1.10,"ok":true,"a[]":"键"}`, "POST /refund" + label + "a%5B%5D=%E9%94%AE&n=12345678901234567890&ok=true&to=%2B1+%26admin%3D1&x=1.10"},
		{plain, nested, "POST /refund" + label + "card=%7B%22cvc%22%3A1%7D&rows=%7B%22n%22%3A2%7D&tag=x&tag=y"},
		{brackets, nested, "POST /refund" + label + "card%5Bcvc%5D=1&rows%5B0%5D%5Bn%5D=2&tag%5B0%5D=x&tag%5B2%5D=y"},
		// The call has an Idempotency-Key, so it gets the empty body of forbidResend.
		{plain, `{}`, "POST /refund application/x-www-form-urlencoded[chunked] "},
		{whole, `{"body":{"a":""},"dry":true}`, "POST /refund?dry=true" + label + "a="},
		{contract.Upstream{Method: "PUT", Path: "/o/{id}", Query: []string{"dry"}, Encoding: contract.Form}, `{"id":7,"dry":true,"a":1}`, "PUT /o/7?dry=true" + label + "a=1"},
		{contract.Upstream{}, `{"a":1}`, `POST /refund application/json[] {"a":1}`},
	} {
		equal(t, r.succeeds(routed(c.route), c.arguments), string(jsonvalue.Quote(c.want)))
	}
	long := `{"` + strings.Repeat("k", 1<<20) + `":[`
	for _, c := range []struct {
		route           contract.Upstream
		arguments, want string
	}{
		{whole, `{"body":"a=1"}`, "Set body to an object"},
		{brackets, `{"card[cvc]":1}`, "Use no key in the arguments"},
		{brackets, `{"card":{"a":{"b][c":1}}}`, "Use no key in card "},
		{brackets, `{"card":{"":1}}`, "Use no key in card "},
		{plain, long + strings.Repeat("1,", 20) + `1]}`, "16 MiB"},
		{brackets, long + strings.Repeat("null,", 20) + `null]}`, "16 MiB"},
		{contract.Upstream{Method: "GET"}, long + strings.Repeat("1,", 20) + `1]}`, "16 MiB"},
	} {
		equal(t, r.fails(routed(c.route), c.arguments, runtime.NotReached, c.want).Type, runtime.ParamInvalid)
	}
}

func TestTextInAFormStaysText(t *testing.T) {
	testenv.Seed(t, 500)
	rapid.Check(t, func(rt *rapid.T) {
		text := rapid.StringOf(rapid.RuneFrom([]rune("a&=+%2;[] #\x00\r\n键")))
		name, value := text.Draw(rt, "name"), text.Draw(rt, "value")
		body, err := encodeBody(&contract.Upstream{Encoding: contract.Form}, jsonvalue.Object{name: value})
		if got, _ := url.ParseQuery(string(body)); err != nil || !reflect.DeepEqual(got, url.Values{name: {value}}) {
			rt.Fatalf("sent %s, %v", body, err)
		}
	})
}
