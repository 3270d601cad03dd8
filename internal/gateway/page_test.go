package gateway

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/testenv"
)

// With DOGWOOD_SCREENSHOTS naming a folder, this test also leaves pictures of the page there.
func TestTheApprovalsPageInChromium(t *testing.T) {
	node, chromium := testenv.Program(t, "node"), testenv.Program(t, "chromium")
	driver := filepath.Join(os.Getenv("DOGWOOD_NODE_MODULES"), "playwright-core")
	if _, err := os.Stat(driver); err != nil {
		testenv.Missing(t, "needs playwright-core under DOGWOOD_NODE_MODULES")
	}
	s := serveShop(t, "{}", "contracts/more.yaml", `
{name: transfer, version: 2.1, description: Moves money., permission: write, upstream: shop, confirm: args.amount > 50,
 input_schema: {type: object, properties: {amount: {type: number}}, additionalProperties: true}}
---
{name: fleeting, version: 1, description: Does not wait long., permission: write, upstream: shop, approvals: {ttl: 3s}, input_schema: {type: object}}`)
	if out, err := exec.CommandContext(t.Context(), node, "testdata/page.cjs", driver, chromium, s.url).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}

func TestAnotherOriginsPageCannotSettleEvenWithTheToken(t *testing.T) {
	s := openShop(t)
	waiting, _ := s.invoke("payout", `{}`)
	for _, from := range [][]string{{"Origin", "http://localhost:3000"}, {"Sec-Fetch-Site", "same-site"}} {
		if a, _, text := s.send("POST", "/v1/approvals/"+waiting.ApprovalID+"/approve", "{}", from...); a.Code != "FORBIDDEN" {
			t.Errorf("%v: got %s", from, text)
		}
	}
	if again, text := s.invoke("payout", `{}`); again.Code != waiting.Code {
		t.Errorf("got %s", text)
	}
}
