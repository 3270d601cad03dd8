package table

import (
	"cmp"
	"errors"
	"io"
	"os"
	"path/filepath"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
)

const (
	// The size of a row group limits how much a look-up has to search, and how much a writer holds in memory.
	groupRows  = 1 << 16
	groupBytes = 32 << 20

	batchRows  = 256
	batchBytes = 256 << 10

	bloomBits = 16
)

// checkedZstd adds zstd's own checksum to each page. DuckDB ignores Parquet's
// page checksums, and would otherwise answer from damaged pages.
type checkedZstd struct{ compress.Codec }

var zstdEncoder = sync.OnceValues(func() (*zstd.Encoder, error) {
	return zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1),
		zstd.WithWindowSize(1<<20), zstd.WithEncoderCRC(true), zstd.WithZeroFrames(true))
})

func (checkedZstd) Encode(dst, src []byte) ([]byte, error) {
	encoder, err := zstdEncoder()
	if err != nil {
		return nil, err
	}
	return encoder.EncodeAll(src, dst[:0]), nil
}

// writer writes rows as Parquet, a batch of each column at a time.
type writer struct {
	out    *parquet.GenericWriter[any]
	values [][]parquet.Value
	arena  []byte // the batch's rows, which its values point into

	batched, grouped, groupSize int
}

func newWriter(out io.Writer) *writer {
	options := []parquet.WriterOption{
		schema, parquet.Compression(checkedZstd{&parquet.Zstd}), parquet.DataPageVersion(1),
		parquet.DataPageStatistics(false), parquet.PageBufferSize(128 << 10), parquet.WriteBufferSize(256 << 10),
	}
	var blooms []parquet.BloomFilterColumn
	for _, c := range columns {
		switch c.layout {
		case identifier:
			blooms = append(blooms, parquet.SplitBlockFilter(bloomBits, c.name))
		case free:
			options = append(options, parquet.SkipPageBounds(c.name))
		}
	}
	return &writer{
		out:    parquet.NewGenericWriter[any](out, append(options, parquet.BloomFilters(blooms...))...),
		values: make([][]parquet.Value, len(leaves)),
	}
}

func (w *writer) add(p Row) error {
	start := len(w.arena)
	w.arena = append(w.arena, p...)
	w.groupSize += len(p)
	p = w.arena[start:]
	for id := range leaves {
		if len(p) == 0 || int(p[0]) != id {
			w.values[id] = append(w.values[id], parquet.Value{}.Level(0, 0, id))
			continue
		}
		for repetition := 0; len(p) > 0 && int(p[0]) == id; repetition = 1 {
			_, v, rest := p.next()
			w.values[id] = append(w.values[id], v.Level(repetition, leaves[id].defined, id))
			p = rest
		}
	}
	w.batched++
	w.grouped++
	if w.batched < batchRows && len(w.arena) < batchBytes && w.grouped < groupRows {
		return nil
	}
	if err := w.flushBatch(); err != nil || w.grouped < groupRows && w.groupSize < groupBytes {
		return err
	}
	w.grouped, w.groupSize = 0, 0
	return w.out.Flush()
}

func (w *writer) flushBatch() error {
	if w.batched == 0 {
		return nil
	}
	for id, column := range w.out.ColumnWriters() {
		if _, err := column.WriteRowValues(w.values[id]); err != nil {
			return err
		}
		w.values[id] = w.values[id][:0]
	}
	w.arena, w.batched = w.arena[:0], 0
	return nil
}

// Write creates a Parquet file of the rows that fill adds. After an error it leaves no file.
// If fill returns a footer, the file is part of a chain, and is flushed to disk before Write returns.
func Write(path string, fill func(add func(Row) error) (*Footer, error)) (err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o640)
	if err != nil {
		return err
	}
	defer func() {
		if err = errors.Join(err, file.Close()); err != nil {
			_ = os.Remove(path)
		}
	}()
	w := newWriter(file)
	foot, err := fill(w.add)
	if err != nil {
		return err
	}
	if foot == nil {
		return cmp.Or(w.flushBatch(), w.out.Close())
	}
	text, err := json.Marshal(foot)
	w.out.SetKeyValueMetadata(footerKey, string(text))
	return cmp.Or(err, w.flushBatch(), w.out.Close(), file.Sync())
}
