package llm

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"strconv"
	"strings"
	"time"
)

const (
	maxAnswer = 16 << 20
	// maxPause is the longest Retry-After that the client waits for. A longer one means that a quota is used up.
	maxPause = 2 * time.Minute
)

var errTooLong = errors.New("the provider's answer is past the limit of 16 MiB")

// httpClient follows no redirect, since one could take the key to another host.
var httpClient = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// statusError is an answer with an error status.
type statusError struct {
	status int
	header http.Header
	body   string
}

func (e *statusError) Error() string {
	return strings.TrimSuffix(fmt.Sprintf("the provider answered %d %s: %s", e.status, http.StatusText(e.status), strings.Join(strings.Fields(e.body), " ")), ": ")
}

// post sends a request, and retries it after a temporary failure.
func (c *Client) post(ctx context.Context, body []byte) ([]byte, error) {
	for retries := 0; ; retries++ {
		answer, err := c.postOnce(ctx, body)
		if err == nil || retries >= c.model.Retries || !isRetryable(err) {
			return answer, err
		}
		pause := pauseAfter(err, retries)
		if pause > maxPause {
			return nil, err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(pause):
		}
	}
}

func (c *Client) postOnce(ctx context.Context, body []byte) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, c.model.Timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.url, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json")
	request.Header.Set("User-Agent", "dogwood")
	for name, value := range c.api.headers {
		request.Header.Set(name, value)
	}
	if c.key != "" {
		request.Header.Set("Authorization", "Bearer "+c.key)
	}
	response, err := httpClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(io.LimitReader(response.Body, maxAnswer+1))
	switch {
	case response.StatusCode >= http.StatusMultipleChoices:
		return nil, &statusError{response.StatusCode, response.Header, string(answer)}
	case err != nil:
		return nil, fmt.Errorf("read the provider's answer: %w", err)
	case len(answer) > maxAnswer:
		return nil, errTooLong
	}
	return answer, nil
}

// isRetryable reports whether a failure is one that the providers' own clients retry.
func isRetryable(err error) bool {
	failure, answered := errors.AsType[*statusError](err)
	if !answered {
		return !errors.Is(err, context.DeadlineExceeded) && !errors.Is(err, errTooLong)
	}
	if advice, err := strconv.ParseBool(failure.header.Get("X-Should-Retry")); err == nil {
		return advice
	}
	return failure.status == http.StatusRequestTimeout || failure.status == http.StatusConflict ||
		failure.status == http.StatusTooManyRequests || failure.status >= http.StatusInternalServerError
}

// pauseAfter returns how long to wait before a retry: as long as the provider asked, or else half a second, doubling
// up to eight, less some jitter.
func pauseAfter(err error, retries int) time.Duration {
	if failure, answered := errors.AsType[*statusError](err); answered {
		after := failure.header.Get("Retry-After")
		for _, text := range []string{failure.header.Get("Retry-After-Ms") + "ms", after + "s"} {
			if pause, err := time.ParseDuration(text); err == nil && pause >= 0 {
				return pause
			}
		}
		if moment, err := http.ParseTime(after); err == nil {
			return time.Until(moment)
		}
	}
	pause := 500 * time.Millisecond << min(retries, 4)
	return pause - rand.N(pause/4)
}
