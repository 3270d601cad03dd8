package state

import (
	"bytes"
	"context"
	_ "embed"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gomodule/redigo/redis"

	"github.com/dogwood-cli/dogwood/internal/runtime"
)

// valkeyVersion is part of every key, so no two formats ever read each other's values.
const valkeyVersion = 1

//go:embed commit.lua
var commitSource string

var commitScript = redis.NewScript(0, commitSource)

// valkey is the store on a Valkey or Redis server. An entry is a string: its
// version, a space, its escaped index, a newline and its value.
type valkey struct {
	client client
	// The prefixes of the three kinds of key.
	entries, indexes, buckets string
}

// Load implements runtime.Store.
func (v *valkey) Load(ctx context.Context, keys []string) ([]runtime.Entry, error) {
	names := make([]string, len(keys))
	for i, key := range keys {
		names[i] = v.entries + key
	}
	return v.get(ctx, names)
}

func (v *valkey) get(ctx context.Context, names []string) ([]runtime.Entry, error) {
	entries := make([]runtime.Entry, len(names))
	if len(names) == 0 {
		return entries, nil
	}
	values, err := redis.ByteSlices(v.client.read(ctx, "MGET", redis.Args{}.AddFlat(names)...))
	if err != nil {
		return nil, err
	}
	if len(values) != len(names) {
		return nil, fmt.Errorf("the state server gave %d values for %d keys", len(values), len(names))
	}
	for i, value := range values {
		entries[i].Key = strings.TrimPrefix(names[i], v.entries)
		if value != nil {
			head, rest, whole := bytes.Cut(value, []byte("\n"))
			digits, _, _ := strings.Cut(string(head), " ")
			version, err := strconv.ParseInt(digits, 10, 64)
			if err != nil || !whole {
				return nil, fmt.Errorf("a key under %s holds a value that dogwood did not write", v.entries)
			}
			entries[i].Version, entries[i].Value = version, rest
		}
	}
	return entries, nil
}

// Commit implements runtime.Store. It never retries. If the reply is lost, the change may have been applied, and
// sending it again would report a conflict with itself. Only the engine can find out whether it was applied.
func (v *valkey) Commit(ctx context.Context, change runtime.Change) error {
	if len(change.Writes)+len(change.Buckets) == 0 {
		return nil
	}
	keys, arguments := []string{}, []any{v.indexes, len(change.Writes)}
	for _, put := range change.Writes {
		var text []byte
		if put.Value != nil {
			text = append(fmt.Appendf(nil, "%d %s\n", put.Version, url.QueryEscape(put.Index)), put.Value...)
		}
		millis := int64(0)
		if put.TTL != 0 {
			millis = max(1, put.TTL.Milliseconds())
		}
		keys, arguments = append(keys, v.entries+put.Key), append(arguments, put.Expect, text, millis)
	}
	for _, bucket := range change.Buckets {
		keys, arguments = append(keys, v.buckets+bucket.Key), append(arguments, bucket.Rate, capacity(bucket))
	}
	outcome, err := redis.Int64s(v.runScript(ctx, redis.Args{len(keys)}.AddFlat(keys).Add(arguments...)))
	switch {
	case err != nil:
		return fmt.Errorf("commit to the state server: %w", err)
	case slices.Equal(outcome, []int64{0}):
		return nil
	case slices.Equal(outcome, []int64{-1}):
		return runtime.ErrConflict
	case len(outcome) == 2 && outcome[0] >= 1 && outcome[0] <= int64(len(change.Buckets)):
		return &runtime.Limited{Key: change.Buckets[outcome[0]-1].Key, RetryAfter: time.Duration(outcome[1]) * time.Microsecond}
	}
	return fmt.Errorf("the state server answered a commit with %v", outcome)
}

// runScript sends the script's text only after NOSCRIPT, which means that nothing ran.
func (v *valkey) runScript(ctx context.Context, arguments redis.Args) (any, error) {
	reply, err := v.client.do(ctx, "EVALSHA", redis.Args{commitScript.Hash()}.Add(arguments...)...)
	if refusedWith(err, "NOSCRIPT") {
		return v.client.do(ctx, "EVAL", redis.Args{commitSource}.Add(arguments...)...)
	}
	return reply, err
}

// List implements runtime.Store. Entries come in key order.
func (v *valkey) List(ctx context.Context, index string) ([]runtime.Entry, error) {
	names, err := redis.Strings(v.client.read(ctx, "ZRANGE", v.indexes+url.QueryEscape(index), 0, -1))
	if err != nil {
		return nil, err
	}
	entries, err := v.get(ctx, names)
	entries = slices.DeleteFunc(entries, func(entry runtime.Entry) bool { return entry.Version == 0 })
	sortByKey(entries)
	return entries, err
}

// Risks lists the changes to a server's settings that are needed for it never to lose a commit.
// It returns nothing for a state file, or for a server that is down or hides its settings.
func Risks(ctx context.Context, store Store) (fixes []string) {
	v, onServer := store.(*valkey)
	if !onServer {
		return nil
	}
	// Managed services turn CONFIG off, but not INFO.
	text, _ := redis.String(v.client.read(ctx, "INFO"))
	info := map[string]string{}
	for line := range strings.Lines(text) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), ":")
		info[name] = value
	}
	config, _ := redis.StringMap(v.client.read(ctx, "CONFIG", "GET", "appendfsync"))
	if info["aof_enabled"] == "0" {
		fixes = append(fixes, "set appendonly yes and appendfsync always: a restart forgets request ids, approvals and totals")
	} else if when := config["appendfsync"]; when != "" && when != "always" {
		fixes = append(fixes, "set appendfsync always: with "+when+", a power cut forgets the latest request ids, approvals and totals")
	}
	if policy := info["maxmemory_policy"]; policy != "" && policy != "noeviction" && info["maxmemory"] != "0" {
		fixes = append(fixes, "set maxmemory-policy noeviction: "+policy+" drops request ids, approvals and totals when memory is full")
	}
	return fixes
}

// Close implements Store.
func (v *valkey) Close() error { return v.client.pool.Close() }
