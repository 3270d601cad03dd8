package gateway

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

// served is testdata/shop under Serve, in the test's process, with an HTTP upstream that answers with its arguments.
type served struct {
	t        *testing.T
	url, dir string
	stop     func()

	log     collected[string]
	reached collected[http.Header] // the upstream's requests
}

// collected is a list that other goroutines add to.
type collected[T any] struct {
	mu    sync.Mutex
	items []T
}

func (c *collected[T]) add(item T) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.items = append(c.items, item)
}

func (c *collected[T]) all() []T {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.items[:len(c.items):len(c.items)]
}

// serveShop takes settings to merge over the shop's, and more files as names and texts.
func serveShop(t *testing.T, overlay string, files ...string) *served {
	t.Helper()
	t.Setenv("DOGWOOD_APPROVER_TOKEN", "token")
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	s := &served{t: t, dir: t.TempDir()}
	tools := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.reached.add(r.Header)
		body, _ := io.ReadAll(r.Body)
		w.Header().Set("Content-Type", "application/json")
		if strings.Contains(string(body), `"act":"break"`) {
			w.WriteHeader(http.StatusInternalServerError)
		}
		_, _ = w.Write(body)
	}))
	t.Cleanup(tools.Close)
	if err := os.CopyFS(s.dir, os.DirFS("testdata/shop")); err != nil {
		t.Fatal(err)
	}
	files = append(files, "more.yaml", overlay, "dogwood.yaml", fmt.Sprintf("upstreams: [{name: shop, http: {url: %q}}]", tools.URL))
	for i := 0; i < len(files); i += 2 {
		s.write(files[i], files[i+1])
	}

	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		err := Serve(ctx, Config{
			Dir: s.dir, Configs: []string{filepath.Join(s.dir, "more.yaml")}, HTTP: true, Logger: slog.New(slog.NewTextHandler(s, nil)), Version: "test",
			Override: func(s *settings.Settings) error { s.Server.Listen = "127.0.0.1:0"; return nil },
		})
		if err != nil {
			t.Errorf("serve: %v", err)
		}
	}()
	s.stop = func() { cancel(); <-ended }
	t.Cleanup(s.stop)
	eventually(t, "the gateway to listen", func() bool {
		s.url = regexp.MustCompile(`http://127\.0\.0\.1:\d+`).FindString(regexp.MustCompile(`msg=listening.*`).FindString(s.logged()))
		return s.url != ""
	})
	return s
}

func (s *served) write(name, text string) {
	if err := os.WriteFile(filepath.Join(s.dir, name), []byte(text), 0o600); err != nil {
		s.t.Fatal(err)
	}
}

func (s *served) Write(line []byte) (int, error) {
	s.log.add(string(line))
	return len(line), nil
}

func (s *served) logged() string { return strings.Join(s.log.all(), "") }

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if t.Failed() || time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// send makes a GET, or with a body a POST.
func (s *served) send(path, body string, headers ...string) (a answer, text string) {
	s.t.Helper()
	method := http.MethodPost
	if body == "" {
		method = http.MethodGet
	}
	request, err := http.NewRequest(method, s.url+path, strings.NewReader(body))
	if err != nil {
		s.t.Fatal(err)
	}
	headers = append([]string{"Content-Type", "application/json", "X-Dogwood-Agent", "support", "X-Dogwood-User", "u1"}, headers...)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		s.t.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	read, _ := io.ReadAll(response.Body)
	_ = json.Unmarshal(read, &a) // Not every route answers in this shape.
	return a, string(read)
}

func (s *served) invoke(tool, arguments string, headers ...string) answer {
	s.t.Helper()
	a, _ := s.send("/v1/invoke", fmt.Sprintf(`{"tool_name":%q,"parameters":%s}`, tool, arguments), headers...)
	return a
}

// awaitMetrics waits until /metrics has each of these lines, and returns it.
func (s *served) awaitMetrics(lines ...string) (page string) {
	s.t.Helper()
	defer func() {
		if s.t.Failed() {
			s.t.Log(regexp.MustCompile(`(?m)^(#|.*_bucket).*\n`).ReplaceAllString(page, ""))
		}
	}()
	for _, line := range lines {
		eventually(s.t, line, func() bool {
			_, page = s.send("/metrics", "")
			return strings.Contains(page, "\n"+line+"\n")
		})
	}
	return page
}
