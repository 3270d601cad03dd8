package archive

import (
	"bytes"
	"context"
	"io"

	"github.com/minio/minio-go/v7"
)

// File is an open file or object.
type File interface {
	io.ReaderAt
	io.Closer
}

// remoteFile reads an object with range requests, so that a look-up downloads little more than Parquet footers.
type remoteFile struct {
	ctx    context.Context
	bucket *Bucket
	key    string
	size   int64
	heldAt int64
	held   []byte
}

// Open returns a reader of an object. It sends nothing yet.
func (b *Bucket) Open(ctx context.Context, key string, size int64) (File, error) {
	return &remoteFile{ctx: ctx, bucket: b, key: key, size: size}, nil
}

func (f *remoteFile) fetch(from, to int64) ([]byte, error) {
	if to = min(to, f.size); from < 0 || from >= to {
		return nil, nil
	}
	var options minio.GetObjectOptions
	if err := options.SetRange(from, to-1); err != nil {
		return nil, err
	}
	data := bytes.NewBuffer(make([]byte, 0, to-from+bytes.MinRead))
	err := f.bucket.download(f.ctx, f.key, options, data)
	return data.Bytes(), err
}

// Hold downloads a range and keeps it in memory until done is called.
func (f *remoteFile) Hold(from, to int64) (done func(), err error) {
	f.heldAt = from
	f.held, err = f.fetch(from, to)
	return func() { f.held = nil }, err
}

func (f *remoteFile) ReadAt(p []byte, at int64) (int, error) {
	if at >= f.heldAt && at+int64(len(p)) <= f.heldAt+int64(len(f.held)) {
		return copy(p, f.held[at-f.heldAt:]), nil
	}
	data, err := f.fetch(at, at+int64(len(p)))
	n := copy(p, data)
	if err == nil && n < len(p) {
		err = io.EOF
	}
	return n, err
}

func (f *remoteFile) Close() error { return nil }
