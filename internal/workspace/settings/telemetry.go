package settings

import (
	"errors"
	"strings"
	"time"

	"github.com/dogwood-cli/dogwood/internal/source"
)

// Telemetry says where spans are sent, and how long a trace must be idle before the metrics count it as ended.
type Telemetry struct {
	OTLP      string
	TraceIdle time.Duration
}

// Webhook is told of each new approval.
type Webhook struct{ URL string }

// Address returns the URL with its variables filled in. Its errors do not quote it, as it is often a secret.
func (w Webhook) Address() (string, error) {
	address, err := ExpandVariables(w.URL)
	if err == nil && !IsWebAddress(address) {
		err = errors.New("it is not an http or https URL")
	}
	return address, err
}

func readTelemetry(r *source.Reader, n *source.Node) Telemetry {
	r.Map(n, "otlp", "trace_idle")
	return Telemetry{OTLP: readWebAddress(r, n.Get("otlp")), TraceIdle: r.Duration(n.Get("trace_idle"), time.Minute)}
}

func readWebhook(r *source.Reader, n *source.Node) Webhook {
	text := r.String(n)
	if text != "" && !strings.Contains(text, "${") {
		readWebAddress(r, n)
	}
	return Webhook{URL: text}
}
