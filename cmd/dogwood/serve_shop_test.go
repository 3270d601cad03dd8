package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/testenv"
)

// shopServer is the upstream of the shop workspace. It answers with the arguments
// that it got, unless the argument act says otherwise.
type shopServer struct {
	Dir       string // a copy of the workspace
	Release   func() // lets the calls with act: hold answer
	Cancelled atomic.Int64

	mu      sync.Mutex
	calls   map[string][]string
	headers http.Header
	held    chan struct{}
}

// openShop starts the server. The settings are added to the workspace's.
func openShop(t *testing.T, settings string) *shopServer {
	t.Helper()
	t.Parallel()
	s := &shopServer{Dir: t.TempDir(), calls: map[string][]string{}, held: make(chan struct{})}
	s.Release = sync.OnceFunc(func() { close(s.held) })
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	t.Cleanup(s.Release)
	if err := os.CopyFS(s.Dir, os.DirFS(filepath.Join(testenv.Root(t), "internal/gateway/testdata/shop"))); err != nil {
		t.Fatal(err)
	}
	writeWorkspace(t, s.Dir, "dogwood.yaml", fmt.Sprintf("upstreams: [{name: shop, http: {url: %q}}]\n%s", server.URL, settings))
	return s
}

func (s *shopServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	var arguments struct{ Act string }
	_ = json.Unmarshal(body, &arguments)
	s.mu.Lock()
	tool := strings.TrimPrefix(r.URL.Path, "/")
	s.calls[tool], s.headers = append(s.calls[tool], string(body)), r.Header
	s.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	switch arguments.Act {
	case "hold":
		select {
		case <-s.held:
		case <-r.Context().Done():
			s.Cancelled.Add(1)
		}
	case "die":
		panic(http.ErrAbortHandler)
	case "flood":
		for chunk := bytes.Repeat([]byte("["), 1<<16); ; {
			if _, err := w.Write(chunk); err != nil {
				return
			}
		}
	case "babble":
		body = []byte("{\"a\": \xff\x00<html>")
	}
	_, _ = w.Write(body)
}

// Calls returns the arguments of each call that reached a tool.
func (s *shopServer) Calls(tool string) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.calls[tool]
}

// Headers returns those of the latest request.
func (s *shopServer) Headers() http.Header {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.headers
}

func (s *shopServer) WantCalls(t *testing.T, tool string, want int) {
	t.Helper()
	if got := s.Calls(tool); len(got) != want {
		t.Errorf("%s ran %d times, want %d: %v", tool, len(got), want, got)
	}
}

func (s *shopServer) AwaitCalls(t *testing.T, tool string, want int) {
	t.Helper()
	eventually(t, fmt.Sprintf("%d calls of %s", want, tool), func() bool { return len(s.Calls(tool)) >= want })
}

// inParallel runs work n times at once, and counts what it returns.
func inParallel(n int, work func(i int) string) map[string]int {
	var all sync.WaitGroup
	results := make([]string, n)
	for i := range n {
		all.Go(func() { results[i] = work(i) })
	}
	all.Wait()
	counts := map[string]int{}
	for _, result := range results {
		counts[result]++
	}
	return counts
}
