package table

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

// File is an open sealed file.
type File struct {
	Footer
	Groups []Group
	// Older is true if the file lacks the newest columns.
	Older bool
}

// Group is a row group.
type Group struct {
	parquet.RowGroup
	meta *format.RowGroup
	file io.ReaderAt
}

// recoverAsError turns a panic into an error.
// The Parquet reader trusts a file's lengths and offsets, and these files may have been tampered with.
func recoverAsError(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("it is not valid Parquet: %v", cause)
	}
}

// Open reads a file's footer.
func Open(in io.ReaderAt, size int64) (t *File, err error) {
	defer recoverAsError(&err)
	file, err := parquet.OpenFile(in, size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true),
		parquet.ReadBufferSize(8<<10), parquet.OptimisticRead(true))
	if err != nil {
		return nil, err
	}
	t = &File{}
	text, found := file.Lookup(footerKey)
	if !found {
		return nil, errors.New("it has no place in a chain, so another program wrote it")
	}
	err = json.Unmarshal([]byte(text), &t.Footer)
	if err = errors.Join(CheckVersion(t.V), err); err != nil {
		return nil, err
	}
	paths := file.Schema().Columns()
	t.Older = len(paths) < len(leaves)
	if len(paths) <= intentLeaf {
		return nil, errors.New("columns were removed")
	}
	for id, path := range paths {
		found, _ := file.Schema().Lookup(path...)
		if id >= len(leaves) || !slices.Equal(path, leaves[id].path) || found.Node.Type().Kind() != leaves[id].kind {
			return nil, fmt.Errorf("column %s is unknown or was changed", path[0])
		}
	}
	for i, rows := range file.RowGroups() {
		g := Group{rows, &file.Metadata().RowGroups[i], in}
		for id := range paths {
			if values := g.meta.Columns[id].MetaData.NumValues; values < g.NumRows() || values > g.NumRows() && !leaves[id].repeated {
				return nil, fmt.Errorf("column %s has %d values for %d rows", leaves[id].path[0], values, g.NumRows())
			}
		}
		t.Groups = append(t.Groups, g)
	}
	return t, nil
}

// Check reads every row and compares their hash with the footer's. It calls
// each with the row and the link after it.
func (t *File) Check(ctx context.Context, each func(Row, Link) error) error {
	h, indexIsWrong := Hasher{Link: t.Before}, false
	for _, g := range t.Groups {
		indexed, err := g.indexCheck()
		if err != nil {
			return err
		}
		all, _ := g.All()
		err = g.Read(ctx, all, func(p Row) error {
			if _, _, err := p.Inspect(); err != nil {
				return err
			}
			h.Add(p)
			indexIsWrong = indexIsWrong || !indexed(p)
			return each(p, h.Link)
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
	if indexIsWrong {
		return errors.New("its statistics or bloom filters were changed, so a search could miss rows")
	}
	return nil
}

// fetch downloads a range of columns from an archive in one request, and keeps them in memory until done is called.
func (g Group) fetch(first, last int) (done func(), err error) {
	remote, ok := g.file.(interface {
		Hold(from, to int64) (done func(), err error)
	})
	if !ok {
		return func() {}, nil
	}
	start := func(id int) int64 {
		meta := &g.meta.Columns[id].MetaData
		return cmp.Or(meta.DictionaryPageOffset, meta.DataPageOffset)
	}
	return remote.Hold(start(first), start(last)+g.meta.Columns[last].MetaData.TotalCompressedSize)
}

// scan gives each value of one column that is neither a list nor a map.
func (g Group) scan(id int, each func(row int64, v parquet.Value)) (err error) {
	defer recoverAsError(&err)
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

// All picks every row.
func (g Group) All() (rows []int64, _ error) {
	for row := range g.NumRows() {
		rows = append(rows, row)
	}
	return rows, nil
}

// Read gives the rows with the wanted numbers, which are in order. A row is valid until each returns.
func (g Group) Read(ctx context.Context, wanted []int64, each func(Row) error) error {
	if len(wanted) == 0 {
		return nil
	}
	done, err := g.fetch(0, len(g.meta.Columns)-1)
	if err != nil {
		return err
	}
	defer done()
	rows := g.Rows()
	defer rows.Close()
	batch := make([]parquet.Row, 64)
	var p Row
	for at := int64(0); len(wanted) > 0; {
		if err := ctx.Err(); err != nil {
			return err
		}
		// Seeking decodes a page of every column again, so it is faster only when it skips many rows.
		seek := wanted[0]-at > 4096
		if seek {
			at = wanted[0]
		}
		n, err := readBatch(rows, batch, seek, at)
		if err != nil {
			return err
		}
		for _, row := range batch[:n] {
			if at++; len(wanted) == 0 || wanted[0] != at-1 {
				continue
			}
			wanted = wanted[1:]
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
	defer recoverAsError(&err)
	if seek {
		if err := rows.SeekToRow(at); err != nil {
			return 0, err
		}
	}
	n, err = rows.ReadRows(batch)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	if err == nil && n == 0 {
		err = errors.New("it has fewer rows than its footer says")
	}
	return n, err
}
