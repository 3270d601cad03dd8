package replay

import (
	"strings"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/runtime/session"
	"github.com/dogwood-cli/dogwood/internal/trace"
)

// request is the state of a request id whose first call ends differently today. Other request ids need no state,
// because their records already say which calls were repeats.
type request struct {
	taken        bool // false if the id can be used again today
	doubtful     bool
	ending       trace.Ending
	code         string
	fingerprint  string
	conversation string
}

func requestKey(d *decide.Decision) [4]string {
	return [4]string{d.Call.Caller.Tenant, d.Call.Caller.User, d.Call.Tool, d.RequestID}
}

// noteRequest updates the state of a call's request id, after the call was decided today.
func (s *replayer) noteRequest(d *decide.Decision, today trace.Ending, code string, doubtful bool) {
	if d.RequestID == "" {
		return
	}
	// A read that got no result can safely run again.
	answered := s.record.Status() == trace.Success || s.record.ResultSummary != ""
	taken := today == trace.Succeeded || today == trace.MayHaveActed && (answered || d.Tool.Permission != contract.Read)
	key := requestKey(d)
	if _, differs := s.shared.requests[key]; differs || doubtful || today != s.record.Ending {
		for i := range key {
			key[i] = strings.Clone(key[i]) // Without a copy, each would keep its whole line in memory.
		}
		put(&s.shared.requests, key, request{taken, doubtful, today, strings.Clone(code), decide.Fingerprint(d), session.Conversation(d.Call)})
	}
}

// repeat answers a call whose request id an earlier one has taken today.
func (s *replayer) repeat(d *decide.Decision, first request) Outcome {
	after := Outcome{Decision: allow, Code: first.code, Version: d.Tool.Version.String(), repeat: true}
	switch {
	case first.doubtful:
		after = inconclusive(d, missingData{"its request id is that of an earlier call that is inconclusive", earlierDoubt.fix})
		s.applyCall(d, trace.Succeeded, jsonvalue.NotRecorded, callInDoubt)
	case first.fingerprint != decide.Fingerprint(d):
		after.Code = string(decide.IdempotencyConflict)
		s.applyCall(d, trace.Refused, nil, certain)
	default:
		if s.applyCall(d, trace.Refused, nil, certain); first.ending == trace.Succeeded && first.conversation != session.Conversation(d.Call) {
			s.end(d, trace.Succeeded, jsonvalue.NotRecorded, nil, false)
		}
	}
	return after
}
