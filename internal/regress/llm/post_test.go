package llm

import (
	"errors"
	"net/http"
	"testing"
	"time"
)

func TestARetryWaitsAsTheProviderAsks(t *testing.T) {
	with := func(name, value string) error { return &statusError{status: 429, header: http.Header{name: {value}}} }
	inAnHour := time.Now().Add(time.Hour).UTC().Format(http.TimeFormat)
	for i, c := range []struct {
		err         error
		retries     int
		least, most time.Duration
	}{
		{with("Retry-After", "7"), 0, 7 * time.Second, 7 * time.Second},
		{with("Retry-After", "0.25"), 3, 250 * time.Millisecond, 250 * time.Millisecond},
		{with("Retry-After-Ms", "20"), 0, 20 * time.Millisecond, 20 * time.Millisecond},
		{with("Retry-After", inAnHour), 0, 50 * time.Minute, time.Hour},
		{with("Retry-After", "-1"), 0, 375 * time.Millisecond, 500 * time.Millisecond},
		{with("Retry-After", "soon"), 1, 750 * time.Millisecond, time.Second},
		{errors.New("lost"), 100, 6 * time.Second, 8 * time.Second},
	} {
		if got := pauseAfter(c.err, c.retries); got < c.least || got > c.most {
			t.Errorf("case %d: a pause of %s, want %s to %s", i, got, c.least, c.most)
		}
	}
}

func TestTheProvidersAdviceOutranksItsStatus(t *testing.T) {
	if isRetryable(&statusError{status: 503, header: http.Header{"X-Should-Retry": {"false"}}}) {
		t.Error("a 503 is tried again against advice")
	}
	if !isRetryable(&statusError{status: 400, header: http.Header{"X-Should-Retry": {"true"}}}) {
		t.Error("a 400 is not tried again on advice")
	}
}
