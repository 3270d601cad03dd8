package state

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gomodule/redigo/redis"

	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/runtime/state/valkeytest"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

func TestServiceResumesAfterTheServerIsKilled(t *testing.T) {
	server := valkeytest.Start(t, valkeytest.Options{TLS: true, Password: "secret"})
	before := open(t, server.Settings(), "")
	var callers sync.WaitGroup
	for range 8 { // Several connections are then stale after the restart.
		callers.Go(func() {
			if _, err := increment(t, before, 100); err != nil {
				t.Error(err)
			}
		})
	}
	callers.Wait()
	server.Restart()
	if count, err := increment(t, before, 100); err != nil || count != 9 {
		t.Fatalf("after a restart, which loses the script, the count is %d, %v", count, err)
	}

	server.Stop()
	during := open(t, server.Settings(), "")
	for range 2 * defaultLimits.poolSize { // A failed dial must give its place in the pool back.
		if _, err := increment(t, during, 100); err == nil || Ping(t.Context(), during) == nil {
			t.Fatal("a stopped server answers")
		}
	}
	server.Restart()
	for late := time.Now().Add(10 * time.Second); Ping(t.Context(), during) != nil && time.Now().Before(late); {
		time.Sleep(20 * time.Millisecond)
	}
	if count, err := increment(t, during, 100); err != nil || count != 10 {
		t.Fatalf("the count is %d, %v", count, err)
	}
}

// relay stands between a store and its server. It counts the requests, and can lose a reply.
type relay struct {
	url      string
	requests atomic.Int64
	loseNext atomic.Bool
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(data []byte) (int, error) { return f(data) }

func startRelay(t *testing.T) *relay {
	server := valkeytest.Start(t, valkeytest.Options{Args: unsynced})
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	r := &relay{url: "redis://" + listener.Addr().String()}
	pipe := func(to, from net.Conn, pass func() bool) {
		_, _ = io.Copy(writerFunc(func(data []byte) (int, error) {
			if !pass() {
				return 0, io.ErrClosedPipe
			}
			return to.Write(data)
		}), from)
		_, _ = to.Close(), from.Close()
	}
	go func() {
		for front, err := listener.Accept(); err == nil; front, err = listener.Accept() {
			if back, err := net.Dial("tcp", server.Addr); err == nil {
				go pipe(back, front, func() bool { return r.requests.Add(1) > 0 })
				go pipe(front, back, func() bool { return !r.loseNext.Swap(false) })
			}
		}
	}()
	return r
}

func TestALoadAndACommitAreOneRoundTripEach(t *testing.T) {
	relay := startRelay(t)
	store := open(t, settings.State{URL: relay.url}, "")
	for range 2 { // The first also greets the server and sends the script.
		relay.requests.Store(0)
		_, err := increment(t, store, 100)
		must(t, err)
	}
	if got := relay.requests.Load(); got != 2 {
		t.Errorf("%d round trips", got)
	}
}

func TestACommitWhoseReplyIsLostIsNotSentAgain(t *testing.T) {
	relay := startRelay(t)
	store := open(t, settings.State{URL: relay.url}, "")
	_, err := increment(t, store, 100)
	must(t, err)
	relay.requests.Store(0)
	relay.loseNext.Store(true)
	err = store.Commit(t.Context(), writes(runtime.Put{Key: "k", Version: 1, Value: []byte("x")}))
	if err == nil || errors.Is(err, runtime.ErrConflict) || relay.requests.Load() != 1 {
		t.Errorf("got %v after %d requests", err, relay.requests.Load())
	}
	if load(t, store, "k").Version != 1 {
		t.Error("the change did not reach the server")
	}
}

// send runs a command on a store's server.
func send(t *testing.T, store *valkey, command string, arguments ...any) any {
	t.Helper()
	reply, err := store.client.do(t.Context(), command, arguments...)
	must(t, err)
	return reply
}

func TestTheURLSetsTimeOutsAndThePoolsSize(t *testing.T) {
	for query, want := range map[string]clientLimits{
		"": defaultLimits,
		"?dial_timeout=3s&read_timeout=5s&pool_size=64": {3 * time.Second, 5 * time.Second, 64},
		"?read_timeout=7":    {time.Second, 7 * time.Second, 32},
		"?read_timeout=soon": {}, "?dial_timeout=0": {}, "?pool_size=-1": {}, "?pool_size=%": {},
	} {
		store, err := openValkey(settings.State{URL: "redis://127.0.0.1" + query}, "") // It does not connect yet.
		if (err != nil) != (want == clientLimits{}) || err == nil && (store.client.clientLimits != want || store.client.pool.MaxActive != want.poolSize) {
			t.Errorf("%q: got %+v, %v", query, store, err)
		}
	}
}

func TestAConnectionToAReplicaIsNotUsedAgain(t *testing.T) {
	store := open(t, valkeytest.Start(t, valkeytest.Options{Args: unsynced}).Settings(), "").(*valkey)
	primary := valkeytest.Start(t, valkeytest.Options{Args: unsynced})
	host, port, _ := net.SplitHostPort(primary.Addr)
	before := send(t, store, "client", "id")
	send(t, store, "replicaof", host, port)
	if err := Ping(t.Context(), store); !refusedWith(err, "READONLY") || send(t, store, "client", "id") == before {
		t.Errorf("got %v, or the connection stayed", err)
	}
}

func TestACommitAvoidsAnIdleConnectionThatWasClosed(t *testing.T) {
	server := valkeytest.Start(t, valkeytest.Options{Args: unsynced})
	pool := open(t, server.Settings(), "").(*valkey).client.pool
	conn, err := pool.DialContext(t.Context())
	must(t, err)
	defer conn.Close()
	longAgo := time.Now().Add(-2 * trustIdleFor)
	must(t, pool.TestOnBorrowContext(t.Context(), conn, longAgo))
	_, err = redis.String(conn.Do("quit"))
	must(t, err)
	if pool.TestOnBorrowContext(t.Context(), conn, longAgo) == nil {
		t.Error("a closed connection was handed out")
	}
}

func TestAFullServerMakesNoPartOfAChange(t *testing.T) {
	store := open(t, valkeytest.Start(t, valkeytest.Options{Args: unsynced}).Settings(), "").(*valkey)
	must(t, store.Commit(t.Context(), writes(runtime.Put{Key: "old", Version: 1, Value: []byte("x")})))
	send(t, store, "config", "set", "maxmemory", "1")
	err := store.Commit(t.Context(), writes(runtime.Put{Key: "new", Version: 1, Value: []byte("x")}, runtime.Put{Key: "old", Expect: 1}))
	if err == nil || !strings.Contains(err.Error(), "OOM") || load(t, store, "old").Version != 1 || load(t, store, "new").Version != 0 {
		t.Errorf("got %v", err)
	}
}

func TestSettingsThatRefuseOrLoseCommitsAreFound(t *testing.T) {
	store := open(t, valkeytest.Start(t, valkeytest.Options{Args: []string{"--appendonly", "no"}}).Settings(), "").(*valkey)
	for _, c := range []struct{ setting, value, risks, ping string }{
		{"maxmemory-policy", "volatile-lru", "appendonly", ""}, // Without a limit, nothing is evicted.
		{"maxmemory", "1gb", "appendonly maxmemory-policy", ""},
		{"appendonly", "yes", "maxmemory-policy", ""},
		{"maxmemory-policy", "noeviction", "", ""},
		{"appendfsync", "everysec", "appendfsync", ""},
		{"appendfsync", "always", "", ""},
		{"min-replicas-to-write", "1", "", "NOREPLICAS"},
		{"maxmemory", "1", "", "OOM"},
	} {
		send(t, store, "config", "set", c.setting, c.value)
		var risks []string
		for _, fix := range Risks(t.Context(), store) {
			risks = append(risks, strings.Fields(fix)[1])
		}
		err := Ping(t.Context(), store)
		if strings.Join(risks, " ") != c.risks || (err == nil) != (c.ping == "") || err != nil && !strings.Contains(err.Error(), c.ping) {
			t.Errorf("%+v: got %v, %v", c, risks, err)
		}
	}
	if keys := send(t, store, "keys", store.entries+"*").([]any); len(keys) != 0 {
		t.Errorf("pings left %v", keys)
	}
}

func TestPingNeedsEveryPermissionThatACallNeeds(t *testing.T) {
	store := open(t, valkeytest.Start(t, valkeytest.Options{Args: unsynced}).Settings(), "").(*valkey)
	for _, command := range []string{"eval", "evalsha", "mget", "get", "set", "del", "time", "zadd", "zrange", "zrem", "pexpireat"} {
		send(t, store, "acl", "setuser", "default", "+@all", "-"+command)
		if Ping(t.Context(), store) == nil {
			t.Errorf("the store is ready without %s", command)
		}
	}
	send(t, store, "acl", "setuser", "default", "+@all")
	must(t, Ping(t.Context(), store))
}

func TestEveryKeyOnTheServerExpires(t *testing.T) {
	config := valkeytest.Start(t, valkeytest.Options{Args: unsynced}).Settings()
	config.Prefix = "staging"
	store := open(t, config, "").(*valkey)
	must(t, store.Commit(t.Context(), runtime.Change{
		Writes:  []runtime.Put{{Key: "k", Version: 1, Value: []byte("x"), TTL: time.Hour, Index: "queue"}},
		Buckets: []runtime.Bucket{{Key: "k", Rate: 0.01, Burst: 5}},
	}))
	for _, key := range []string{"staging:v1:e:k", "staging:v1:i:queue", "staging:v1:b:k"} {
		if left := time.Duration(send(t, store, "ttl", key).(int64)) * time.Second; left <= 0 || left > time.Hour {
			t.Errorf("%s lives for %v", key, left)
		}
	}
}

func TestFrozenKeysAreRead(t *testing.T) {
	store := open(t, valkeytest.Start(t, valkeytest.Options{Args: unsynced}).Settings(), "").(*valkey)
	text, err := os.ReadFile("testdata/frozen/valkey-v1.jsonl")
	must(t, err)
	for line := range bytes.Lines(text) {
		var command []any
		must(t, json.Unmarshal(line, &command))
		send(t, store, command[0].(string), command[1:]...)
	}
	holdsFrozen(t, store)
	if err := store.Commit(t.Context(), runtime.Change{Buckets: []runtime.Bucket{{Key: "empty", Rate: 1, Burst: 5}}}); !errors.As(err, new(*runtime.Limited)) {
		t.Errorf("an empty bucket gave %v", err)
	}
}

func TestWrongSettingsSayWhyAndShowNoPassword(t *testing.T) {
	server := valkeytest.Start(t, valkeytest.Options{TLS: true, Password: "hunter2", Args: unsynced})
	t.Setenv("STATE_PASSWORD", "hunter2")
	certificate, err := os.ReadFile(server.CAFile)
	must(t, err)
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "notepad.pem"), []byte("\uFEFF"+strings.ReplaceAll(string(certificate), "\n", "\r\n")), 0o600))
	must(t, Ping(t.Context(), open(t, settings.State{URL: "valkeys://:${STATE_PASSWORD}@" + server.Addr + "/1", CAFile: "notepad.pem"}, dir)))
	for want, config := range map[string]settings.State{
		"STATE_UNSET is not set": {URL: "redis://:${STATE_UNSET}@" + server.Addr},
		"%2F":                    {URL: "redis://:hunter2/x@" + server.Addr},
		"after its host":         {URL: "redis://:1/hunter2@" + server.Addr},
		"rediss://, so nothing":  {URL: "redis://" + server.Addr, CAFile: server.CAFile},
		"no PEM certificate":     {URL: server.URL, CAFile: "commit.lua"},
		"certificate":            {URL: server.URL},
		"only these options":     {URL: server.URL + "?db=1"},
		"database number":        {URL: "redis://" + server.Addr + "/one"},
		"WRONGPASS":              {URL: "rediss://:hunter2x@" + server.Addr, CAFile: server.CAFile},
	} {
		store, err := Open(config, ".")
		if err == nil {
			err = errors.Join(Ping(t.Context(), store), store.Close())
		}
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
