package state

import (
	"math"
	"time"

	"github.com/dogwood-cli/dogwood/internal/runtime"
)

// levels stores how full token buckets are. A full bucket is the same as an absent one, so each is forgotten once it has refilled.
// The caller does the locking.
//
// x/time/rate is not used because it cannot take from several limiters
// atomically, which is needed so that a refused call spends no token.
type levels interface {
	get(key string, now time.Time) (level, bool)
	set(key string, value level, now time.Time, ttl time.Duration)
}

type level struct {
	tokens float64
	at     time.Time
}

// oneToken is slightly less than 1, so that rounding never refuses a caller who waited exactly as long as it was told to.
const oneToken = 1 - 1e-9

// takeTokens removes a token from every bucket, or from none and returns a *runtime.Limited.
func takeTokens(kept levels, wanted []runtime.Bucket, now time.Time) error {
	var longest *runtime.Limited
	for _, bucket := range wanted {
		if tokens := tokensIn(kept, bucket, now); tokens < oneToken {
			if wait := refill(1-tokens, bucket.Rate); longest == nil || wait > longest.RetryAfter {
				longest = &runtime.Limited{Key: bucket.Key, RetryAfter: wait}
			}
		}
	}
	if longest != nil {
		return longest
	}
	addTokens(kept, wanted, -1, now)
	return nil
}

func addTokens(kept levels, wanted []runtime.Bucket, tokens float64, now time.Time) {
	for _, bucket := range wanted {
		left := tokensIn(kept, bucket, now) + tokens
		kept.set(bucket.Key, level{left, now}, now, refill(capacity(bucket)-left, bucket.Rate))
	}
}

func tokensIn(kept levels, bucket runtime.Bucket, now time.Time) float64 {
	last, ok := kept.get(bucket.Key, now)
	if !ok {
		return capacity(bucket)
	}
	return min(capacity(bucket), last.tokens+max(0, now.Sub(last.at).Seconds())*bucket.Rate)
}

// capacity is at least one token: a smaller bucket could never admit a call.
func capacity(bucket runtime.Bucket) float64 { return max(1, bucket.Burst) }

// refill is how long tokens take to arrive: at least a nanosecond, and at most a
// year, so that a tiny rate cannot overflow a Duration.
func refill(tokens, rate float64) time.Duration {
	const year = 365 * 24 * time.Hour
	if tokens <= 0 {
		return 1
	}
	return time.Duration(min(math.Ceil(tokens/rate*float64(time.Second)), float64(year)))
}
