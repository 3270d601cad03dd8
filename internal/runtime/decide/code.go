package decide

import "slices"

// Code says how a call ended.
type Code string

// The codes of Decide.
const (
	UnknownTool      Code = "UNKNOWN_TOOL"
	PermissionDenied Code = "PERMISSION_DENIED"
	BudgetExceeded   Code = "BUDGET_EXCEEDED"
	LoopDetected     Code = "LOOP_DETECTED"
	InvalidArguments Code = "INVALID_ARGUMENTS"
	TenantMismatch   Code = "TENANT_MISMATCH"
	OwnerMismatch    Code = "OWNER_MISMATCH"
	RuleViolation    Code = "RULE_VIOLATION"
	PolicyDenied     Code = "POLICY_DENIED"
)

// The codes of Run.
const (
	OK                   Code = "OK"
	IdempotencyConflict  Code = "IDEMPOTENCY_CONFLICT"
	OutcomeUnknown       Code = "OUTCOME_UNKNOWN"
	MaskedValue          Code = "MASKED_VALUE"
	Shadowed             Code = "SHADOWED"
	ConfirmationRequired Code = "CONFIRMATION_REQUIRED"
	ConfirmationRejected Code = "CONFIRMATION_REJECTED"
	RateLimited          Code = "RATE_LIMITED"
	Unavailable          Code = "UNAVAILABLE"
	Timeout              Code = "TIMEOUT"
	ToolFailed           Code = "TOOL_ERROR"
	OutputInvalid        Code = "OUTPUT_INVALID"
	OutputBlocked        Code = "OUTPUT_BLOCKED"
)

var decideCodes = []Code{
	UnknownTool, PermissionDenied, BudgetExceeded, LoopDetected, InvalidArguments, TenantMismatch, OwnerMismatch, RuleViolation, PolicyDenied,
}

// Codes lists every code.
var Codes = slices.Concat(decideCodes, []Code{
	OK, IdempotencyConflict, OutcomeUnknown, MaskedValue, Shadowed, ConfirmationRequired, ConfirmationRejected,
	RateLimited, Unavailable, Timeout, ToolFailed, OutputInvalid, OutputBlocked,
})

// FromDecide reports whether the code is one of Decide's refusals.
func (c Code) FromDecide() bool { return slices.Contains(decideCodes, c) }

// Stage is one step in handling a call. A record names the last stage that the call reached.
type Stage string

// The stages of Decide.
const (
	StageResolve   Stage = "resolve"
	StageVersion   Stage = "version" // the part of resolve that checks a version which the call names
	StageRole      Stage = "role"
	StageBudget    Stage = "budget"
	StageSchema    Stage = "schema"
	StageOwnership Stage = "ownership"
	StageRules     Stage = "rules"
	StagePolicy    Stage = "policy"
)

// The stages of Run.
const (
	StageAudit    Stage = "audit"
	StageState    Stage = "state"
	StageRepeat   Stage = "repeat"
	StageMasks    Stage = "masks"
	StageShadow   Stage = "shadow"
	StageConfirm  Stage = "confirm"
	StageGuards   Stage = "guards"
	StageReserve  Stage = "reserve"
	StageExecute  Stage = "execute"
	StageOutput   Stage = "output"
	StageRemember Stage = "remember"
)

// Stages lists the stages of Decide in order.
var Stages = []Stage{StageResolve, StageRole, StageBudget, StageSchema, StageOwnership, StageRules, StagePolicy}
