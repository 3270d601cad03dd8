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

// isZero reports whether a length of time is switched off: absent, 0, 0s or false.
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

// HasDefaultLimit reports whether the contract sets no rate_limit, so that its calls queue for tokens.
func (c *Contract) HasDefaultLimit() bool { return c.Node.Get("rate_limit").Absent() }

// readLimits reads the keys that say how the tool is run.
func (r *reader) readLimits(c *Contract, n *source.Node) {
	rate := 10.0
	if c.Permission == Read {
		rate = 100
	}
	c.RateLimit = ReadRateLimit(r.Reader, n.Get("rate_limit"), rate)
	c.RateLimitKey = r.String(n.Get("rate_limit_key"))
	// Reads get a larger default burst: max_concurrency already protects the tool, and pacing them as well only adds
	// delay. A bucket that is shared through rate_limit_key keeps the usual burst, since its tools must agree on one.
	if n.Get("rate_limit").Absent() && c.Permission == Read && c.RateLimitKey == "" {
		c.RateLimit.Burst = 5 * rate
	}
	c.Timeout = r.Duration(n.Get("timeout"), 10*time.Second)
	c.MaxTimeout = max(c.Timeout, r.Duration(n.Get("max_timeout"), 0))
	c.Retries = r.Int(n.Get("retries"), 2, 0)
	c.MaxConcurrency = r.Int(n.Get("max_concurrency"), 32, 1)

	switch cache := n.Get("cache"); {
	case isZero(cache):
	case c.Permission != Read:
		r.Fail(cache.Pos, "invalid-value", c.Name+" is not a read tool, so its results cannot be cached", "remove cache, or match only permission: read")
	case cache.Is(source.Bool):
		c.Cache = 5 * time.Minute
	default:
		c.Cache = r.Duration(cache, 0)
	}

	breaker := n.Get("breaker")
	r.Map(breaker, "failure_rate", "min_requests", "window", "open_for")
	c.Breaker = Breaker{
		FailureRate: r.Float(breaker.Get("failure_rate"), 0.5, 0, 1),
		MinRequests: r.Int(breaker.Get("min_requests"), 20, 1),
		Window:      r.Duration(breaker.Get("window"), time.Minute),
		OpenFor:     r.Duration(breaker.Get("open_for"), 30*time.Second),
	}
}
