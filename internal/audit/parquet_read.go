package audit

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/bloom"
	"github.com/parquet-go/parquet-go/format"

	"github.com/dogwood-cli/dogwood/internal/trace"
)

// table is an open sealed file.
type table struct {
	io.Closer
	footer
	groups []group
	// leaves counts the file's leaves; an older file lacks the newest.
	leaves int
}

// group is a row group.
type group struct {
	parquet.RowGroup
	meta *format.RowGroup
	file io.ReaderAt
}

// survive turns a panic into an error: the Parquet reader trusts a file's
// lengths and offsets, and these files may have been tampered with.
func survive(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("it is not valid Parquet: %v", cause)
	}
}

func openTable(ctx context.Context, p *part) (t *table, err error) {
	in, err := p.store.open(ctx, p.object)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			in.Close()
		}
	}()
	defer survive(&err)
	file, err := parquet.OpenFile(in, p.size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true),
		parquet.ReadBufferSize(32<<10), parquet.OptimisticRead(true))
	if err != nil {
		return nil, err
	}
	t = &table{Closer: in}
	text, found := file.Lookup(footerKey)
	if !found {
		return nil, errors.New("it has no place in a chain, so another program wrote it")
	}
	err = json.Unmarshal([]byte(text), &t.footer)
	if err = errors.Join(checkVersion(t.V), err); err != nil {
		return nil, err
	}
	if named := t.footer.key(); named != p.key {
		return nil, fmt.Errorf("it was renamed or swapped: it holds %s", named)
	}
	paths := file.Schema().Columns()
	t.leaves = len(paths)
	if t.leaves <= intentLeaf {
		return nil, errors.New("columns were removed")
	}
	for id, path := range paths {
		found, _ := file.Schema().Lookup(path...)
		if id >= len(leaves) || !slices.Equal(path, leaves[id].path) || found.Node.Type().Kind() != leaves[id].kind {
			return nil, fmt.Errorf("column %s is unknown or was changed", path[0])
		}
	}
	for i, rows := range file.RowGroups() {
		if len(file.Metadata().RowGroups[i].Columns) != t.leaves {
			return nil, errors.New("a row group lacks columns")
		}
		t.groups = append(t.groups, group{rows, &file.Metadata().RowGroups[i], in})
	}
	return t, nil
}

// key is the name that the file was given.
func (f footer) key() string { return tableKey(f.Day, f.Chain, f.Before.Segment+1, f.After.Segment) }

// check reads every row and compares their hash with the footer's. It calls
// each with the row and the link after it.
func (t *table) check(ctx context.Context, each func(payload, link) error) error {
	h := hasher{link: t.Before}
	for _, g := range t.groups {
		err := g.read(ctx, nil, func(p payload) error {
			h.add(p)
			return each(p, h.link)
		})
		if err != nil {
			return err
		}
	}
	if h.Rows != t.After.Rows {
		return fmt.Errorf("it was sealed with %d rows and now has %d", t.After.Rows-t.Before.Rows, h.Rows-t.Before.Rows)
	}
	if h.Hash != t.After.Hash {
		return errors.New("a value was edited or rows were reordered: they do not give the hash that was sealed")
	}
	return nil
}

// span returns the times of the file's oldest and newest rows.
func (t *table) span() (oldest, newest trace.Millis) {
	oldest, newest = math.MaxInt64, math.MinInt64
	for _, g := range t.groups {
		from, to := g.span()
		oldest, newest = min(oldest, from), max(newest, to)
	}
	return oldest, newest
}

func (g group) span() (oldest, newest trace.Millis) {
	stats := &g.meta.Columns[timeLeaf].MetaData.Statistics
	if len(stats.MinValue) != 8 || len(stats.MaxValue) != 8 {
		return 0, 0
	}
	return trace.Millis(parquet.Int64.Value(stats.MinValue).Int64()), trace.Millis(parquet.Int64.Value(stats.MaxValue).Int64())
}

func (g group) nulls(id int) int64 { return g.meta.Columns[id].MetaData.Statistics.NullCount }

// mayHold asks the statistics and the bloom filter of an identifier column
// whether it has one of the ids, which are sorted.
func (g group) mayHold(id int, ids []string) (may bool, err error) {
	defer survive(&err)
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
func (g group) filter(id int, whole bool) (func([]byte) (bool, error), error) {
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
		bits = bytes.NewReader(data)
	}
	return func(value []byte) (bool, error) {
		return bloom.CheckSplitBlock(bits, filter.Size(), bloom.XXH64{}.Sum64(value))
	}, nil
}

// fetch gets a run of columns from an archive in one request, until done.
func (g group) fetch(first, last int) (done func(), err error) {
	remote, ok := g.file.(*remoteFile)
	if !ok {
		return func() {}, nil
	}
	start := func(id int) int64 {
		meta := &g.meta.Columns[id].MetaData
		return cmp.Or(meta.DictionaryPageOffset, meta.DataPageOffset)
	}
	return remote.hold(start(first), start(last)+g.meta.Columns[last].MetaData.TotalCompressedSize)
}

// scan gives each value of one column that is neither a list nor a map.
func (g group) scan(id int, each func(row int64, v parquet.Value)) (err error) {
	defer survive(&err)
	done, err := g.fetch(id, id)
	if err != nil {
		return err
	}
	defer done()
	values := parquet.NewColumnChunkValueReader(g.ColumnChunks()[id])
	defer values.Close()
	batch := make([]parquet.Value, 1024)
	for row := int64(0); row < g.NumRows(); {
		n, err := values.ReadValues(batch)
		for _, v := range batch[:n] {
			each(row, v)
			row++
		}
		if err != nil && (!errors.Is(err, io.EOF) || row < g.NumRows()) {
			return err
		}
	}
	return nil
}

// read gives the rows with the wanted numbers, which are in order, or every row
// for nil. A payload is valid until each returns.
func (g group) read(ctx context.Context, wanted []int64, each func(payload) error) error {
	done, err := g.fetch(0, len(g.meta.Columns)-1)
	if err != nil {
		return err
	}
	defer done()
	rows := g.Rows()
	defer rows.Close()
	batch := make([]parquet.Row, 64)
	var p payload
	all := wanted == nil
	for at := int64(0); all && at < g.NumRows() || len(wanted) > 0; {
		if err := ctx.Err(); err != nil {
			return err
		}
		// Seeking decodes a page of every column again, so it pays only over a distance.
		seek := !all && wanted[0]-at > 4096
		if seek {
			at = wanted[0]
		}
		n, err := readBatch(rows, batch, seek, at)
		if err != nil {
			return err
		}
		for _, row := range batch[:n] {
			if at++; !all {
				if len(wanted) == 0 || wanted[0] != at-1 {
					continue
				}
				wanted = wanted[1:]
			}
			p = p[:0]
			for _, v := range row {
				if !v.IsNull() {
					p = p.value(v.Column(), v)
				}
			}
			if err := each(p); err != nil {
				return err
			}
		}
	}
	return nil
}

func readBatch(rows parquet.Rows, batch []parquet.Row, seek bool, at int64) (n int, err error) {
	defer survive(&err)
	if seek {
		if err := rows.SeekToRow(at); err != nil {
			return 0, err
		}
	}
	n, err = rows.ReadRows(batch)
	if err == nil || errors.Is(err, io.EOF) {
		if n == 0 {
			return 0, errors.New("it has fewer rows than its footer says")
		}
		return n, nil
	}
	return 0, err
}
