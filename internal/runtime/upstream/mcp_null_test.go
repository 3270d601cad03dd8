package upstream

import (
	"testing"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/workspace/workspacetest"
)

func TestNullIsAResultOnlyWhereTheSchemaAllowsIt(t *testing.T) {
	for types, want := range map[string]string{`[object, "null"]`: `null`, `object`: `"{}"`} {
		ws := workspacetest.Load(t, "-- contracts/t.yaml --\nname: t\nversion: 1\ndescription: d\npermission: read\ninput_schema: {}\noutput_schema: {type: "+types+"}\n")
		reply, err := replyOf(jsonvalue.Raw(`{"content":[{"type":"text","text":"{}"}],"structuredContent":null}`), ws.Tools[0].Output)
		if err != nil || string(reply.Result) != want {
			t.Errorf("under %s: got %s, %v", types, reply.Result, err)
		}
	}
}
