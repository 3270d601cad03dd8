package telemetry

import (
	"context"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/dogwood-cli/dogwood/internal/audit"
	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/runtime/upstream"
)

// Sources are asked for their state at each scrape.
type Sources struct {
	Engine    *runtime.Engine
	Audit     *audit.Log
	Upstreams *upstream.Pool // nil with mocks
}

// Handler serves /metrics. It is called once.
func (o *Observer) Handler(from Sources) http.Handler {
	o.registry.MustRegister(gauges(from))
	// A scrape needs no token and reads the store, so only a few run at once.
	serve := promhttp.HandlerFor(o.registry, promhttp.HandlerOpts{MaxRequestsInFlight: 4})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		o.traces.expire(time.Now())
		serve.ServeHTTP(w, r)
	})
}

var (
	auditUp      = prometheus.NewDesc("dogwood_audit_up", "1 while the audit log can be written.", nil, nil)
	auditBacklog = prometheus.NewDesc("dogwood_audit_backlog_records", "Records in the journal that are not yet sealed into Parquet.", nil, nil)
	callsWaiting = prometheus.NewDesc("dogwood_calls_awaiting_result", "Two-step calls whose results are due.", nil, nil)
	upstreamUp   = prometheus.NewDesc("dogwood_upstream_up", "0 while an upstream is down or starting.", []string{"upstream"}, nil)
	stateUp      = prometheus.NewDesc("dogwood_state_up", "1 if the state store answered this scrape.", nil, nil)
	pending      = prometheus.NewDesc("dogwood_approvals_pending", "Calls that wait for a person, on all gateways that share the store.", nil, nil)
	breakerState = prometheus.NewDesc("dogwood_breaker_state", "0 closed, 1 half open, 2 open.", []string{"tool_name", "version"}, nil)
)

type gauges Sources

func (gauges) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{auditUp, auditBacklog, callsWaiting, upstreamUp, stateUp, pending, breakerState} {
		out <- desc
	}
}

func (g gauges) Collect(out chan<- prometheus.Metric) {
	report := func(desc *prometheus.Desc, value float64, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
	}
	report(auditUp, oneIf(g.Audit.Ready() == nil))
	report(auditBacklog, float64(g.Audit.Backlog()))
	report(callsWaiting, float64(g.Engine.Waiting()))
	if g.Upstreams != nil {
		for name, up := range g.Upstreams.Up() {
			report(upstreamUp, oneIf(up), name)
		}
	}

	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	var approvals []*runtime.Approval
	tripped, err := g.Engine.Breakers(ctx)
	if err == nil {
		approvals, err = g.Engine.Approvals(ctx, runtime.Approver{Local: true})
	}
	report(stateUp, oneIf(err == nil))
	if err != nil {
		return // The remaining gauges are left out, because a zero would suggest that all is well.
	}
	report(pending, float64(len(approvals)))
	states := map[[2]string]float64{}
	for _, breaker := range tripped {
		states[[2]string{breaker.Tool, breaker.Version}] = 2 - oneIf(breaker.HalfOpen)
	}
	for _, tool := range g.Engine.Workspace().Tools {
		version := tool.Version.String()
		report(breakerState, states[[2]string{tool.Name, version}], tool.Name, version)
	}
}
