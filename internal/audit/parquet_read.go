package audit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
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
		parquet.ReadBufferSize(8<<10), parquet.OptimisticRead(true))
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
	if named := t.key(); named != p.key {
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
		g := group{rows, &file.Metadata().RowGroups[i], in}
		for id := range t.leaves {
			if values := g.meta.Columns[id].MetaData.NumValues; values < g.NumRows() || values > g.NumRows() && !leaves[id].repeated {
				return nil, fmt.Errorf("column %s has %d values for %d rows", leaves[id].path[0], values, g.NumRows())
			}
		}
		t.groups = append(t.groups, g)
	}
	return t, nil
}

// key is the name that the file was given.
func (f footer) key() string { return tableKey(f.Day, f.Chain, f.Before.Segment+1, f.After.Segment) }

// check reads every row and compares their hash with the footer's. It calls
// each with the row and the link after it.
func (t *table) check(ctx context.Context, each func(payload, link) error) error {
	h, misled := hasher{link: t.Before}, false
	for _, g := range t.groups {
		indexed, err := g.indexCheck()
		if err != nil {
			return err
		}
		err = g.read(ctx, nil, func(p payload) error {
			h.add(p)
			misled = misled || !indexed(p)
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
	if misled {
		return errors.New("its statistics or bloom filters were changed, so a search could miss rows")
	}
	return nil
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
