package query

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/dogwood-cli/dogwood/internal/audit"
	"github.com/dogwood-cli/dogwood/internal/trace"
)

// withCalls defines the table calls, which classifies each call as audit.OutcomeOf does.
// Unknown tool names are grouped into one, because a model can make up any number of them.
var withCalls = fmt.Sprintf(`WITH calls AS NOT MATERIALIZED (
	SELECT *,
		CASE WHEN code = 'UNKNOWN_TOOL' THEN '(unknown tool)' ELSE tool_name END AS tool,
		coalesce(policy_decision = 'DENY' OR code IN (%s), false) AS denied,
		NOT denied AND coalesce(execution_status IN (%s) OR code IN (%s), false) AS failed,
		CASE WHEN NOT denied AND served_from IS NULL AND coalesce(execution_status, 'SUCCESS') IN ('SUCCESS', 'FAILURE', 'TIMEOUT')
			THEN coalesce(execution_duration_ms, 0) END AS ms
	FROM audit WHERE kind = 'call') `, literals(audit.StoppedCodes), literals(audit.ErrorStatuses), literals(audit.ErrorCodes))

const (
	usage = `count(*) AS calls, count(*) FILTER (denied) AS refused, count(*) FILTER (failed) AS errors,
		round(quantile_cont(ms, [0.5, 0.95, 0.99])[1], 3) AS p50_ms,
		round(quantile_cont(ms, [0.5, 0.95, 0.99])[2], 3) AS p95_ms,
		round(quantile_cont(ms, [0.5, 0.95, 0.99])[3], 3) AS p99_ms`

	traceUsage = `count(*) FILTER (kind = 'call') AS calls, count(*) FILTER (kind = 'model') AS model_steps,
		coalesce(sum(input_tokens), 0) + coalesce(sum(output_tokens), 0) AS tokens, round(coalesce(sum(cost), 0), 6) AS cost`

	perTrace = `SELECT trace_id, ` + traceUsage + ` FROM audit WHERE trace_id IS NOT NULL GROUP BY trace_id`
)

// Stats sums up the window.
func (d *DB) Stats(ctx context.Context) (*audit.Stats, error) {
	s := &audit.Stats{}
	var whole []struct {
		audit.Summary
		From trace.Millis `json:"oldest"`
		To   trace.Millis `json:"newest"`
	}
	err := queryInto(ctx, d, &whole, withCalls+`SELECT a.*, b.* EXCLUDE (calls) FROM
		(SELECT `+usage+`, count(*) FILTER (execution_status = 'UNKNOWN') AS unknown_outcomes FROM calls) a,
		(SELECT `+traceUsage+`, count(DISTINCT trace_id) AS traces, epoch_ms(min("timestamp")) AS oldest, epoch_ms(max("timestamp")) AS newest FROM audit) b`)
	if err != nil {
		return nil, err
	}
	s.Summary, s.From, s.To = whole[0].Summary, whole[0].From, whole[0].To
	s.BucketMS = bucketFor(s.To.Time().Sub(s.From.Time())).Milliseconds()

	usageBy := func(list *[]audit.Usage, name string) error {
		return queryInto(ctx, d, list, withCalls+`SELECT `+name+` AS name, `+usage+` FROM calls GROUP BY 1 ORDER BY calls DESC, name`)
	}
	return s, cmp.Or(
		usageBy(&s.ByTool, "tool"),
		usageBy(&s.ByAgent, "agent_id"),
		queryInto(ctx, d, &s.ByRole, withCalls+`SELECT name, `+usage+` FROM (SELECT denied, failed, ms, unnest(coalesce(list_distinct(roles), [NULL])) AS name FROM calls)
			GROUP BY 1 ORDER BY calls DESC, name`),
		queryInto(ctx, d, &s.ByVersion, byVersion("true")),
		queryInto(ctx, d, &s.Codes, withCalls+`SELECT coalesce(code, nullif(execution_status, 'SUCCESS'), 'OK') AS code, count(*) AS calls FROM calls GROUP BY 1 ORDER BY 2 DESC, 1`),
		queryInto(ctx, d, &s.Refusals, withCalls+`SELECT policy, code, count(*) AS calls FROM (SELECT code, unnest(coalesce(CASE WHEN policy_decision = 'DENY' THEN policies END, [NULL])) AS policy FROM calls WHERE denied)
			GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2`),
		queryInto(ctx, d, &s.Observed, withCalls+`SELECT policy, code, count(*) AS calls FROM (SELECT observed_code AS code, unnest(coalesce(observed_policies, [NULL])) AS policy
			FROM calls WHERE observed_code IS NOT NULL) GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2`),
		queryInto(ctx, d, &s.PerTrace, withCalls+`SELECT measure, round(avg(n), 6) AS mean, round(quantile_cont(n, [0.5, 0.95, 0.99])[1], 6) AS p50,
			round(quantile_cont(n, [0.5, 0.95, 0.99])[2], 6) AS p95, round(quantile_cont(n, [0.5, 0.95, 0.99])[3], 6) AS p99, max(n) AS max
			FROM (SELECT calls::DOUBLE AS calls, model_steps::DOUBLE AS model_steps, tokens::DOUBLE AS tokens, cost FROM (`+perTrace+`))
			UNPIVOT (n FOR measure IN (calls, model_steps, tokens, cost))
			GROUP BY 1 ORDER BY list_position(['calls', 'model_steps', 'tokens', 'cost'], measure)`),
		queryInto(ctx, d, &s.Heaviest, withCalls+perTrace+` ORDER BY cost DESC, tokens DESC, calls DESC, trace_id LIMIT 10`),
		queryInto(ctx, d, &s.Shadowed, withCalls+`SELECT tool_name, sum(n) OVER (PARTITION BY tool_name) AS tool_calls, try_cast(parameters AS JSON) AS parameters, n AS calls
			FROM (SELECT tool_name, parameters, count(*) AS n FROM calls WHERE code = 'SHADOWED' GROUP BY 1, 2) s
			QUALIFY row_number() OVER (PARTITION BY tool_name ORDER BY n DESC, s.parameters) <= 5 ORDER BY tool_name, n DESC, s.parameters`),
		queryInto(ctx, d, &s.Series, withCalls+fmt.Sprintf(`SELECT epoch_ms("timestamp") // %d * %[1]d AS start, %s FROM calls WHERE "timestamp" IS NOT NULL GROUP BY 1 ORDER BY 1`, s.BucketMS, usage)),
	)
}

func byVersion(condition string) string {
	return withCalls + `SELECT tool AS name, tool_version AS version, ` + usage + ` FROM calls WHERE tool_version IS NOT NULL AND ` + condition + `
		GROUP BY 1, 2 ORDER BY name, try_cast(string_split(version, '.') AS BIGINT[]), version`
}

// Versions sums up each version of a tool, without the calls of some agents.
func (d *DB) Versions(ctx context.Context, tool string, exceptAgents []string) (versions []audit.Usage, err error) {
	condition := fmt.Sprintf("tool IN (%s) AND NOT list_contains([%s]::VARCHAR[], coalesce(agent_id, ''))", literals([]string{tool}), literals(exceptAgents))
	err = queryInto(ctx, d, &versions, byVersion(condition))
	return versions, err
}

// bucketFor picks a round length of time that cuts a period into at most 60 or so parts.
func bucketFor(period time.Duration) time.Duration {
	const day = 24 * time.Hour
	for _, bucket := range []time.Duration{
		time.Second, 5 * time.Second, 15 * time.Second, time.Minute, 5 * time.Minute, 15 * time.Minute,
		30 * time.Minute, time.Hour, 3 * time.Hour, 6 * time.Hour, 12 * time.Hour,
	} {
		if period <= 60*bucket {
			return bucket
		}
	}
	return (period/60/day + 1) * day
}
