package dogwood_test

import (
	"context"
	"fmt"
	"log"
	"testing/fstest"

	"github.com/dogwood-cli/dogwood"
)

// A real program would load os.DirFS("rules"), or an embed.FS.
var rules = fstest.MapFS{
	"contracts/refund.yaml": {Data: []byte(`
name: refund
version: 1
description: Refund an order.
permission: write
confirm: args.amount > 400
input_schema: {type: object, properties: {amount: {type: integer}, card: {type: string}}, required: [amount]}
sensitive_fields: [card]
totals: {refunded: {add: args.amount, scope: user, window: 24h}}`)},
	"policies/refunds.cedar": {Data: []byte(`
@id("daily-cap")
permit (principal, action, resource) when { context.totals.refunded <= 500 };`)},
}

func Example() {
	ws, err := dogwood.Load(rules)
	if err != nil {
		log.Fatal(err)
	}
	engine := dogwood.New(ws, dogwood.Options{
		Backend: func(_ context.Context, call dogwood.Invocation) (dogwood.JSON, error) {
			fmt.Println("the tool runs with", call.Arguments)
			return dogwood.JSON(`{"status":"refunded"}`), nil
		},
	})
	for range 2 {
		answer := engine.Run(context.Background(), dogwood.Call{
			Caller:    dogwood.Caller{Agent: "support", User: "u1"},
			SessionID: "chat-1",
			Tool:      "refund",
			Arguments: dogwood.JSON(`{"amount":300}`),
		})
		fmt.Println(answer.Code)
	}
	// Output:
	// the tool runs with {"amount":300}
	// OK
	// POLICY_DENIED
}
