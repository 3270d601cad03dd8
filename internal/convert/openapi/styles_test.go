package openapi_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/convert/tools"
	"github.com/dogwood-cli/dogwood/internal/source"
)

func TestFormBodiesGetTheEncodingThatTheyAskFor(t *testing.T) {
	const (
		fields = "schema: {type: object, properties: {to: {type: string}, tags: {type: array}, card: {type: object}}}"
		deep   = "{style: deepObject, explode: true}"
		closed = "schema: {type: object, properties: {}, additionalProperties: false}"
		cannot = ", which the gateway cannot send"
	)
	form := func(text string) string { return "application/x-www-form-urlencoded: {" + text + "}" }
	styled := func(styles string) string { return form(fields + ", encoding: {" + styles + "}") }
	for _, c := range []struct{ method, content, want string }{
		{"post", form(fields), `"form" body "" [to tags card]`},
		{"post", "multipart/form-data: {}, application/x-www-form-urlencoded; charset=utf-8: {" + fields + "}", `"form" body "" [to tags card]`},
		{"post", form(fields) + ", application/json: {" + fields + "}", `"" body "" [to tags card]`},
		{"post", styled("tags: {style: form, explode: true}, to: {explode: false}"), `"form" body "" [to tags card]`},
		{"post", styled("tags: " + deep + ", card: " + deep), `"form_brackets" body "" [to tags card]`},
		{"post", form("schema: {type: object}"), `"form" body "body" [body]`},
		{"delete", form(fields), `"form" body "body" [body]`},
		{"post", form(closed), `"form" body "" []`},
		{"delete", form(closed), `"" body "" []`},
		{"get", form(fields), `"" body "" []`},
		{"post", styled("card: " + deep), `its form wants "tags" without the brackets that other fields have` + cannot},
		{"post", styled("tags: {explode: false}"), `its form wants "tags" joined by commas` + cannot},
		{"post", form("schema: {allOf: [{properties: {tags: {type: [array]}}}]}, encoding: {tags: {style: pipeDelimited}}"), `its form wants "tags" in the style pipeDelimited` + cannot},
		{"post", styled("card: {style: form}"), `its form wants "card" spread over fields of its own` + cannot},
		{"post", form("schema: {type: string}"), "its form body is of type string, and only an object has fields to send"},
		{"post", "application/octet-stream: {}", "its body is application/octet-stream, and the gateway sends only JSON, text and URL-encoded forms"},
	} {
		list := readTools(t, "openapi: 3.0.3\npaths: {/a: {"+c.method+": {requestBody: {content: {"+c.content+"}}}}}")
		var got string
		for _, skipped := range list.Skipped {
			got = skipped.Reason
		}
		for _, tool := range list.Tools {
			var names []string
			for _, field := range tool.Input.Get("properties").Fields {
				names = append(names, field.Name)
			}
			got = fmt.Sprintf("%q body %q %v", tool.Route.Encoding, tool.Route.Body, names)
		}
		if got != c.want {
			t.Errorf("%s %s\ngot  %s\nwant %s", c.method, c.content, got, c.want)
		}
	}
}

func TestQueryParametersGetTheStyleThatTheyAskFor(t *testing.T) {
	const list, object, cannot = "schema: {type: array}", "schema: {type: object}", ", which the gateway cannot send"
	for parameter, want := range map[string]string{
		list: "",
		list + ", style: pipeDelimited, explode: true":                          "",
		"schema: {type: string}, explode: false":                                "",
		list + ", explode: false":                                               "commas",
		list + ", style: spaceDelimited":                                        "spaces",
		list + ", style: pipeDelimited":                                         "pipes",
		list + ", style: deepObject":                                            "brackets",
		"schema: {anyOf: [{type: object}, {type: integer}]}, style: deepObject": "brackets",
		"content: {application/json: {" + list + "}}":                           "json",
		object:                      `its query wants "p" spread over parameters of its own` + cannot,
		object + ", explode: false": `its query wants "p" as a list of keys and values` + cannot,
		list + ", style: matrix":    `its query wants "p" in the style matrix` + cannot,
	} {
		read := readTools(t, "openapi: 3.0.3\npaths: {/a: {get: {parameters: [{name: p, in: query, "+parameter+"}]}}}")
		var got string
		for _, skipped := range read.Skipped {
			got = skipped.Reason
		}
		for _, tool := range read.Tools {
			got = source.NewMap(tool.Route.QueryStyles...).Get("p").Scalar()
		}
		if got != want {
			t.Errorf("%s\ngot  %s\nwant %s", parameter, got, want)
		}
	}
}

func TestAPathParameterMustBeOnePlainValue(t *testing.T) {
	for parameter, want := range map[string]string{
		"schema: {type: string}, style: simple":                 "",
		"schema: {}":                                            "",
		"schema: {oneOf: [{type: string}, {type: array}]}":      "",
		"schema: {type: string}, style: matrix":                 "in the style matrix",
		"schema: {type: integer}, style: label":                 "in the style label",
		"schema: {type: array}":                                 "as a list",
		"schema: {allOf: [{type: object}]}":                     "as an object",
		"content: {application/json: {schema: {type: string}}}": "as JSON",
	} {
		read := readTools(t, "openapi: 3.0.3\npaths: {'/a/{p}': {get: {parameters: [{name: p, in: path, "+parameter+"}]}}}")
		if want == "" && len(read.Tools) == 1 {
			continue
		}
		if len(read.Skipped) != 1 || read.Skipped[0].Reason != `its path wants "p" `+want+", which the gateway cannot send" {
			t.Errorf("%s: got %v, want %q", parameter, read.Skipped, want)
		}
	}
}

func TestAResponseThatWouldNotLoadCostsOnlyTheOutputSchema(t *testing.T) {
	for schema, kept := range map[string]bool{
		"{type: object}": true, "{properties: {$ref: '#/components/p'}}": false, "{type: file}": false, "{required: true}": false,
	} {
		read := readTools(t, "openapi: 3.0.3\ncomponents: {p: {a: {}}}\npaths: {/a: {get: {responses: {'200': {content: {application/json: {schema: "+schema+"}}}}}}}")
		report, err := tools.Import(t.TempDir(), read, tools.Options{})
		if err != nil || report.Summary[tools.StatusAdded] != 1 || (read.Tools[0].Output != nil) != kept {
			t.Errorf("%s: got %+v, %v", schema, report, err)
		}
	}
}

func readTools(tb testing.TB, text string) *tools.List {
	tb.Helper()
	list, err := tools.Read("in", "", strings.NewReader(text))
	if err != nil {
		tb.Fatal(err)
	}
	return list
}
