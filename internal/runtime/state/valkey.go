package state

import (
	"context"
	_ "embed"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/dogwood-cli/dogwood/internal/runtime"
)

// valkeyVersion is part of every key, so no two formats ever read each other's values.
const valkeyVersion = 1

//go:embed commit.lua
var commitSource string

var commitScript = redis.NewScript(commitSource)

// valkey is the store on a Valkey or Redis server. An entry is a string: its
// version, a space, its escaped index, a newline and its value.
type valkey struct {
	client *redis.Client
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
	values, err := read(func() ([]any, error) { return v.client.MGet(ctx, names...).Result() })
	if err != nil {
		return nil, err
	}
	if len(values) != len(names) {
		return nil, fmt.Errorf("the state server gave %d values for %d keys", len(values), len(names))
	}
	for i, value := range values {
		entries[i].Key = strings.TrimPrefix(names[i], v.entries)
		if text, found := value.(string); found {
			head, rest, whole := strings.Cut(text, "\n")
			digits, _, _ := strings.Cut(head, " ")
			version, err := strconv.ParseInt(digits, 10, 64)
			if err != nil || !whole {
				return nil, fmt.Errorf("a key under %s holds a value that dogwood did not write", v.entries)
			}
			entries[i].Version, entries[i].Value = version, []byte(rest)
		}
	}
	return entries, nil
}

// Commit implements runtime.Store. It is sent once. If the reply is lost the error
// says so, and the change may have been made: sending it again would report a
// conflict with itself. Only the engine can find out which it was.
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
	// Run sends the script's text only after NOSCRIPT, which means that nothing ran.
	outcome, err := commitScript.Run(ctx, v.client, keys, arguments...).Int64Slice()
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

// List implements runtime.Store. Entries come in key order.
func (v *valkey) List(ctx context.Context, index string) ([]runtime.Entry, error) {
	names, err := read(func() ([]string, error) {
		return v.client.ZRange(ctx, v.indexes+url.QueryEscape(index), 0, -1).Result()
	})
	if err != nil {
		return nil, err
	}
	entries, err := v.get(ctx, names)
	entries = slices.DeleteFunc(entries, func(entry runtime.Entry) bool { return entry.Version == 0 })
	sortByKey(entries)
	return entries, err
}

// Risks says which of a server's settings to change so that it forgets no commit.
// It has nothing to say of a file, or of a server that is down or does not tell.
func Risks(ctx context.Context, store Store) (fixes []string) {
	v, onServer := store.(*valkey)
	if !onServer {
		return nil
	}
	// Managed services turn CONFIG off, but not INFO.
	info := v.client.InfoMap(ctx)
	if info.Item("Persistence", "aof_enabled") == "0" {
		fixes = append(fixes, "set appendonly yes and appendfsync always: a restart forgets request ids, approvals and totals")
	} else if when := v.client.ConfigGet(ctx, "appendfsync").Val()["appendfsync"]; when != "" && when != "always" {
		fixes = append(fixes, "set appendfsync always: with "+when+", a power cut forgets the latest request ids, approvals and totals")
	}
	if policy := info.Item("Memory", "maxmemory_policy"); policy != "" && policy != "noeviction" && info.Item("Memory", "maxmemory") != "0" {
		fixes = append(fixes, "set maxmemory-policy noeviction: "+policy+" drops request ids, approvals and totals when memory is full")
	}
	return fixes
}

// Close implements Store.
func (v *valkey) Close() error { return v.client.Close() }
