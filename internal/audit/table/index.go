package table

import (
	"bytes"
	"errors"
	"io"
	"math"
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/bloom"

	"github.com/dogwood-cli/dogwood/internal/trace"
)

// Span returns the times of the file's oldest and newest rows.
func (t *File) Span() (oldest, newest trace.Millis) {
	oldest, newest = math.MaxInt64, math.MinInt64
	for _, g := range t.Groups {
		from, to := g.span()
		oldest, newest = min(oldest, from), max(newest, to)
	}
	return oldest, newest
}

func (g Group) span() (oldest, newest trace.Millis) {
	stats := &g.meta.Columns[timeLeaf].MetaData.Statistics
	if len(stats.MinValue) != 8 || len(stats.MaxValue) != 8 {
		return 0, 0
	}
	return trace.Millis(parquet.Int64.Value(stats.MinValue).Int64()), trace.Millis(parquet.Int64.Value(stats.MaxValue).Int64())
}

func (g Group) nulls(id int) int64 { return g.meta.Columns[id].MetaData.Statistics.NullCount }

// mayHold reports whether an identifier column may contain one of the ids, according to its statistics and its bloom filter.
// The ids must be sorted.
func (g Group) mayHold(id int, ids []string) (bool, error) {
	if g.nulls(id) == g.NumRows() {
		return false, nil
	}
	if stats := &g.meta.Columns[id].MetaData.Statistics; stats.MaxValue != nil {
		from, _ := slices.BinarySearch(ids, string(stats.MinValue))
		to, _ := slices.BinarySearch(ids, string(stats.MaxValue)+"\x00")
		ids = ids[from:max(from, to)]
	}
	// With this many ids, nearly every filter answers yes.
	if len(ids) == 0 || len(ids) > 4096 {
		return len(ids) > 0, nil
	}
	check, err := g.filter(id, len(ids) > 2)
	if err != nil {
		return false, err
	}
	for _, value := range ids {
		if may, err := check([]byte(value)); may || err != nil {
			return may, err
		}
	}
	return false, nil
}

// filter opens a column's bloom filter, to be read whole or a block at a time.
func (g Group) filter(id int, whole bool) (check func([]byte) (bool, error), err error) {
	defer recoverAsError(&err)
	filter, err := g.ColumnChunks()[id].(*parquet.FileColumnChunk).BloomFilterFrom(g.file)
	if errors.Is(err, parquet.ErrMissingBloomFilter) || err == nil && filter == nil {
		return func([]byte) (bool, error) { return true, nil }, nil
	} else if err != nil {
		return nil, err
	}
	var bits io.ReaderAt = filter
	if whole {
		data, err := io.ReadAll(io.NewSectionReader(filter, 0, filter.Size()))
		if err != nil {
			return nil, err
		}
		if int64(len(data)) != filter.Size() {
			return nil, errors.New("a bloom filter is cut short")
		}
		bits = bytes.NewReader(data)
	}
	return func(value []byte) (may bool, err error) {
		defer recoverAsError(&err)
		return bloom.CheckSplitBlock(bits, filter.Size(), bloom.XXH64{}.Sum64(value))
	}, nil
}

// indexCheck returns a function that reports whether a look-up through the statistics and bloom filters would find a row of the group.
// The hash chain covers only the values, and a tampered index could hide rows without changing them.
func (g Group) indexCheck() (func(Row) bool, error) {
	filters := make([]func([]byte) (bool, error), len(leaves))
	for _, id := range []int{TraceID, SessionID, CallID} {
		var err error
		if filters[id], err = g.filter(id, true); err != nil {
			return nil, err
		}
	}
	oldest, newest := g.span()
	present, seen := make([]int64, len(leaves)), int64(0)
	return func(p Row) bool {
		found := true
		for len(p) > 0 {
			id, v, rest := p.next()
			p = rest
			present[id]++
			if id == timeLeaf {
				found = found && oldest <= trace.Millis(v.Int64()) && trace.Millis(v.Int64()) <= newest
			} else if filters[id] != nil {
				stats := &g.meta.Columns[id].MetaData.Statistics
				may, _ := filters[id](v.ByteArray()) // a filter that cannot be read finds nothing
				found = found && may && (stats.MaxValue == nil ||
					bytes.Compare(stats.MinValue, v.ByteArray()) <= 0 && bytes.Compare(v.ByteArray(), stats.MaxValue) <= 0)
			}
		}
		if seen++; seen == g.NumRows() {
			for _, id := range []int{TraceID, SessionID, CallID, intentLeaf} {
				found = found && g.nulls(id) == seen-present[id]
			}
		}
		return found
	}, nil
}
