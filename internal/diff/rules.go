package diff

// Rule is one reason why a change passes or fails the gate. Its ID starts the id of
// each such change, which users keep in their locks, so it never changes.
type Rule struct {
	ID       string
	Severity Severity
	Purpose  string

	// restrains is set if the change may limit a widening; see bindRestraints. Every breaking
	// change counts as one too.
	restrains bool
}

// Rules are all the rules, in the order of the manual.
var Rules []*Rule

func rule(id string, severity Severity, purpose string) *Rule {
	Rules = append(Rules, &Rule{ID: id, Severity: severity, Purpose: purpose})
	return Rules[len(Rules)-1]
}

func (r *Rule) restraining() *Rule {
	r.restrains = true
	return r
}

// These are the only changes that pass the gate.
var (
	wordingChanged    = rule("wording-changed", Behaviour, "a description, fix, reason, hint or fallback is reworded")
	defaultChanged    = rule("default-changed", Behaviour, "an argument that no check reads has a different default")
	truncationChanged = rule("truncation-changed", Behaviour, "long results are cut at a different length")
	maskAdded         = rule("mask-added", Behaviour, "more of a result is masked or flagged").restraining()
	canaryMoved       = rule("canary-moved", Behaviour, "a canary serves a different share of sessions").restraining()

	unusedChanged     = rule("unused-changed", Safe, "no check reads the var or fact that changed")
	unreachable       = rule("unreachable", Safe, "no call can reach the tool, version or agent that changed").restraining()
	effectListed      = rule("effect-listed", Safe, "a group or a served version changed, and its effects are listed as separate changes").restraining()
	provedSame        = rule("proved-same", Safe, "z3 shows that an edited policy decides every call as before")
	timeoutChanged    = rule("timeout-changed", Safe, "a time-out or a wait is longer or shorter")
	loadReduced       = rule("load-reduced", Safe, "a rate limit, a concurrency limit, a retry count or a cache time is lower")
	approvalShortened = rule("approval-shortened", Safe, "an approval expires sooner").restraining()
	testingChanged    = rule("testing-changed", Safe, "a mock, or how regress samples a model, changed")
	gateStrengthened  = rule("gate-strengthened", Safe, "a step or lint rule is turned on, or a version is published")
	recordsSafer      = rule("records-safer", Safe, "records are kept for longer, or hold no prompts")
)

// These fail it until they are accepted.
var (
	checkAdded   = rule("check-added", Breaking, "a rule, total, guard, forbid or confirmation now applies")
	checkRemoved = rule("check-removed", Widening, "a check no longer applies, or a person can now overrule it")
	checkEdited  = rule("check-edited", either, "a check is edited, or a var, fact or default that it reads is edited")

	toolAdded       = rule("tool-added", Widening, "a tool is new, and some permit can match it").restraining()
	accessGranted   = rule("access-granted", Widening, "an agent, role, permit, table or budget allows more")
	accessWithdrawn = rule("access-withdrawn", Breaking, "an agent, role, permit, table or budget allows less, or a tool is removed")

	schemaNarrowed = rule("schema-narrowed", Breaking, "a schema accepts less")
	schemaWidened  = rule("schema-widened", Widening, "an input schema accepts more")
	schemaChanged  = rule("schema-changed", either, "an output schema promises less, or a schema may accept both more and less")

	maskRemoved      = rule("mask-removed", Widening, "less of a result is masked or scanned")
	loadRaised       = rule("load-raised", Widening, "a rate limit, a concurrency limit, a retry count, a cache or a breaker may allow more")
	routeChanged     = rule("route-changed", Breaking, "a tool's calls go to another operation, or are sent in another form")
	upstreamChanged  = rule("upstream-changed", Widening, "the tools run on a different server, or the server has different settings")
	exposureChanged  = rule("exposure-changed", Widening, "the gateway listens, or sends data, somewhere else")
	stateChanged     = rule("state-changed", Widening, "totals, facts and approvals are kept elsewhere, or for a different length of time").restraining()
	recordsWeakened  = rule("records-weakened", Widening, "the audit log is moved, is kept for a shorter time, or holds less or more of a call")
	gateWeakened     = rule("gate-weakened", Widening, "a test, proof, question, cassette, recorded call, step or lint rule is removed or weakened, or the baseline excuses more failures")
	publishedChanged = rule("published-changed", Breaking, "a published version is removed or edited")
	baseMissing      = rule("base-missing", Widening, "the base lacks the workspace or an overlay, so diff cannot see what was removed")
	trafficStopped   = rule("traffic-stopped", Breaking, "a recorded call is now stopped, and no other change explains it")
	trafficAllowed   = rule("traffic-allowed", Widening, "a recorded call now runs, and no other change explains it")
	unlisted         = rule("unlisted", Widening, "a key changed, and no rule lists that change as harmless")
)
