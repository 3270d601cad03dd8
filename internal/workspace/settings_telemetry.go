package workspace

import "github.com/dogwood-cli/dogwood/internal/source"

// Telemetry says where spans are sent.
type Telemetry struct{ OTLP string }

// Webhook is told of each new approval.
type Webhook struct{ URL string }

func readTelemetry(r *source.Reader, n *source.Node) Telemetry {
	r.Map(n, "otlp")
	return Telemetry{OTLP: r.String(n.Get("otlp"))}
}

func readWebhook(r *source.Reader, n *source.Node) Webhook {
	return Webhook{URL: r.String(n)}
}
