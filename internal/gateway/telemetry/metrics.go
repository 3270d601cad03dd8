package telemetry

import (
	"cmp"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/runtime/upstream"
	"github.com/dogwood-cli/dogwood/internal/trace"
)

// A refusal takes microseconds, and a tool up to its time-out.
var latencyBuckets = []float64{.0005, .001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10, 30, 60}

// metrics holds the counters and histograms that events update. The values in gauges.go are read at each scrape instead.
type metrics struct {
	registry      *prometheus.Registry
	roles, models names

	calls        *memo[callLabels, callSeries]
	toolDuration *memo[string, prometheus.Observer]
	versions     *memo[contract.Version, string]

	steps, tokens, observed, refused, drift, webhooks *prometheus.CounterVec
	reloadOK                                          prometheus.Gauge
}

type callLabels struct {
	tool, version, role string
	code                decide.Code
}

type callSeries struct {
	count    prometheus.Counter
	duration prometheus.Observer
}

func newMetrics(version string) *metrics {
	m := &metrics{registry: prometheus.NewRegistry()}
	m.registry.MustRegister(collectors.NewProcessCollector(collectors.ProcessCollectorOpts{Namespace: "dogwood"}))
	with := promauto.With(m.registry)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return with.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	latency := func(name, help string) *prometheus.HistogramVec {
		return with.NewHistogramVec(prometheus.HistogramOpts{Name: name, Help: help, Buckets: latencyBuckets}, []string{"tool_name"})
	}

	calls := counter("dogwood_calls_total", "Tool calls, refused ones included.", "tool_name", "version", "user_role", "code")
	callDuration := latency("dogwood_call_duration_seconds", "Time from a call's arrival to its answer.")
	m.calls = newMemo(func(l callLabels) callSeries {
		return callSeries{calls.WithLabelValues(l.tool, l.version, l.role, string(l.code)), callDuration.WithLabelValues(l.tool)}
	})
	toolDuration := latency("dogwood_tool_duration_seconds", "Time in the tool, with retries, of the calls that reached it.")
	m.toolDuration = newMemo(func(tool string) prometheus.Observer { return toolDuration.WithLabelValues(tool) })

	m.versions = newMemo(contract.Version.String)

	m.steps = counter("dogwood_model_steps_total", "Model steps that callers reported.", "model")
	m.tokens = counter("dogwood_model_tokens_total", "Tokens of those steps.", "model", "type")
	m.observed = counter("dogwood_observed_total", "Calls that enforcing would have stopped.", "code")
	m.refused = counter("dogwood_requests_refused_total", "HTTP requests that ended before there was a call to decide.", "code")
	m.drift = counter("dogwood_upstream_drift_total", "New differences between a contract and its MCP server's tool.", "upstream", "tool_name")
	m.webhooks = counter("dogwood_webhooks_total", "Announcements of approvals.", "outcome")
	for _, outcome := range []string{"delivered", "lost"} {
		m.webhooks.WithLabelValues(outcome) // The series must start at 0, or Prometheus would not see the first event as an increase.
	}
	m.reloadOK = with.NewGauge(prometheus.GaugeOpts{Name: "dogwood_reload_ok", Help: "0 while the files have errors, and an older workspace is served."})
	m.reloadOK.Set(1)
	with.NewGauge(prometheus.GaugeOpts{Name: "dogwood_build_info", Help: "The program's version.", ConstLabels: prometheus.Labels{"version": version}}).Set(1)
	return m
}

func (m *metrics) countCall(how outcome, role string, took time.Duration) {
	series := m.calls.get(callLabels{cmp.Or(how.tool, unknown), cmp.Or(how.version, unknown), role, how.code})
	series.count.Inc()
	series.duration.Observe(took.Seconds())
}

func (m *metrics) countStep(step *trace.Record) {
	model := m.models.label(step.Model)
	m.steps.WithLabelValues(model).Inc()
	m.tokens.WithLabelValues(model, "input").Add(float64(step.InputTokens))
	m.tokens.WithLabelValues(model, "output").Add(float64(step.OutputTokens))
}

// Refused counts a request that never became a call, by the code of its answer.
func (m *metrics) Refused(code string) { m.refused.WithLabelValues(code).Inc() }

// Drifted counts a tool that no longer matches its contract.
func (m *metrics) Drifted(d upstream.Drift) { m.drift.WithLabelValues(d.Upstream, d.Tool).Inc() }

// Announced counts a webhook announcement, as delivered or lost.
func (m *metrics) Announced(delivered bool) {
	outcome := "lost"
	if delivered {
		outcome = "delivered"
	}
	m.webhooks.WithLabelValues(outcome).Inc()
}

// Reloaded notes how the latest reload went.
func (m *metrics) Reloaded(ok bool) { m.reloadOK.Set(oneIf(ok)) }

func oneIf(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}
