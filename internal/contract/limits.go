package contract

import (
	"math"
	"time"

	"github.com/dogwood-cli/dogwood/internal/source"
)

// ReadRateLimit reads {rate, burst, wait}, or a bare rate.
func ReadRateLimit(r *source.Reader, n *source.Node, rate float64) RateLimit {
	const slowest = 1e-9
	var limit RateLimit
	if n.Is(source.Number) {
		rate = r.Float(n, rate, slowest, math.Inf(1))
	} else if r.Map(n, "rate", "burst", "wait") {
		rate = r.Float(n.Get("rate"), rate, slowest, math.Inf(1))
		if rate == 0 {
			r.Require(n, "rate")
		}
		if wait := n.Get("wait"); !isZero(wait) {
			limit.Wait = r.Duration(wait, 0)
		}
	}
	limit.Rate = rate
	limit.Burst = r.Float(n.Get("burst"), max(1, 2*rate), 1, math.Inf(1))
	return limit
}

// isZero reports a length of time that is switched off: 0, 0s or false.
func isZero(n *source.Node) bool {
	if n.Absent() || n.Text == "false" {
		return true
	}
	duration, err := source.ParseDuration(n.Text)
	return err == nil && duration == time.Duration(0)
}

// ReadApprovals reads {by, ttl}, leaving what is not given as it is in base.
func ReadApprovals(r *source.Reader, n *source.Node, base Approvals, moreKeys ...string) Approvals {
	r.Map(n, append(moreKeys, "by", "ttl")...)
	return Approvals{By: r.Choice(n.Get("by"), base.By, ByUser, ByApprover), TTL: r.Duration(n.Get("ttl"), base.TTL)}
}
