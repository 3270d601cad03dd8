package main

import (
	"context"
	"fmt"
	"strings"
)

// Each group of five tools has one that looks up, two that pay, one that reads untrusted text and one that posts.
const (
	proveContracts = `---
{name: get_%[1]d, version: 1, description: Looks up., permission: read, input_schema: {required: [id], properties: {id: {type: string}}},
 remember: [{fact: order_%[1]d, key: args.id, value: result}]}
---
{name: refund_%[1]d, version: 1, description: Pays., permission: write, confirm: false, groups: [pays],
 input_schema: {required: [id, amount], properties: {id: {type: string}, amount: {type: number, minimum: 0}}},
 rules: [{check: "args.amount <= facts.order_%[1]d[args.id].total * 0.%[2]d"}], totals: {paid: {type: number, add: args.amount, window: 24h}}}
---
{name: voucher_%[1]d, version: 1, description: Pays., permission: write, confirm: false, groups: [pays],
 input_schema: {required: [amount], properties: {amount: {type: integer, maximum: %[2]d}}}, totals: {paid: {type: number, add: args.amount, window: 24h}}}
---
{name: read_%[1]d, version: 1, description: Reads., permission: read, input_schema: {type: object}, labels: [untrusted]}
---
{name: post_%[1]d, version: 1, description: Posts., permission: write, confirm: false, groups: [posts], input_schema: {type: object}}
`
	provePolicies = `permit (principal, action, resource);
forbid (principal, action, resource in ToolGroup::"pays") when { context.totals.paid.greaterThan(decimal("500.0")) };
@confirm forbid (principal, action, resource in ToolGroup::"posts") when { principal.labels.contains("untrusted") };
`
	proveClaims = `  - {name: cap %[1]d, total: {calls: ["refund_*", "voucher_*"], of: args.amount, per: user, window: 24h, at_most: 50%[1]d}}
  - {name: look-up %[1]d, order: {first: get_%[1]d, then: refund_%[1]d, same: args.id}}
  - {name: posts %[1]d, never_after: {first: "read_*", then: "post_*", unless_confirmed: true}}
  - name: one call %[1]d
    never: permit (principal, action, resource in ToolGroup::"pays") when { context.totals.paid.greaterThan(decimal("60%[1]d.0")) };
`
)

// proofs proves five claims of each of four kinds over 100 tools, as a whole process.
func proofs(ctx context.Context, b *bench) error {
	if _, err := program("z3"); err != nil {
		return err
	}
	groups, claimsOfEach := b.size(20, 2), b.size(5, 1)
	var contracts, claims strings.Builder
	for i := range groups {
		fmt.Fprintf(&contracts, proveContracts, i, 100+i)
	}
	for i := range claimsOfEach {
		fmt.Fprintf(&claims, proveClaims, i)
	}
	dir, err := b.folder("prove", map[string]string{
		"contracts/all.yaml": contracts.String(), "policies/all.cedar": provePolicies, "tests/proofs.yaml": "proofs:\n" + claims.String(),
	})
	if err != nil {
		return err
	}
	prover := tester{name: "Dogwood", args: []string{b.dogwood, "prove"}, passed: fmt.Sprintf("%d proved, 0 refuted, 0 unknown", 4*claimsOfEach)}
	runs, err := interleave(b.rounds(3), func() (*process, error) { return b.runTests(ctx, dir, prover) })
	if err != nil {
		return err
	}
	b.add(row{work: fmt.Sprintf("proving %d claims over %d tools", 4*claimsOfEach, 5*groups), result: each(runs[0], (*process).seconds), unit: " s", target: under(10)})
	return nil
}
