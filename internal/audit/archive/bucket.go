// Package archive keeps the audit log's files on an S3-compatible server.
package archive

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
)

// ErrBusy means that another process holds a lock.
var ErrBusy = errors.New("another process is using the log; try again when it is done")

// UnreachableError is a failure to talk to the server. It does not mean that any file is missing or damaged.
type UnreachableError struct{ error }

func (e *UnreachableError) Unwrap() error { return e.error }

// Bucket is a client for the objects under one prefix of a bucket.
type Bucket struct {
	Address
	client minio.Core
	keys   *keyChain
}

// Open makes a client for s3://bucket/prefix. It sends nothing yet.
func Open(place string) (*Bucket, error) {
	address, err := Parse(place)
	if err != nil {
		return nil, err
	}
	keys := newKeyChain(address.providers())
	client, err := minio.NewCore(address.Endpoint.Host, &minio.Options{
		Creds: credentials.New(keys), Region: address.Region,
		Secure: address.Endpoint.Scheme == "https", MaxRetries: 3,
	})
	if err != nil {
		return nil, fmt.Errorf("archive %s: %w", place, err)
	}
	return &Bucket{address, *client, keys}, nil
}

// Name is how a key is shown to people.
func (b *Bucket) Name(key string) string { return "s3://" + b.Bucket + "/" + b.Prefix + key }

func (b *Bucket) explain(key string, err error) error {
	switch {
	case err == nil:
		return nil
	case minio.ToErrorResponse(err).Code == minio.NoSuchKey:
		return fs.ErrNotExist
	}
	if why := b.keys.missing.Load(); why != nil && minio.ToErrorResponse(err).StatusCode == http.StatusForbidden {
		err = fmt.Errorf("%w (%s)", err, *why)
	}
	return &UnreachableError{fmt.Errorf("%s at %s: %w", b.Name(key), b.Endpoint.Host, err)}
}

// List returns the size of each key that starts with prefix.
func (b *Bucket) List(ctx context.Context, prefix string) (map[string]int64, error) {
	objects := map[string]int64{}
	for found := range b.client.ListObjectsIter(ctx, b.Bucket, minio.ListObjectsOptions{Prefix: b.Prefix + prefix, Recursive: true}) {
		if found.Err != nil {
			return nil, b.explain("", found.Err)
		}
		objects[strings.TrimPrefix(found.Key, b.Prefix)] = found.Size
	}
	// A cancelled listing just ends, without reporting an error.
	return objects, ctx.Err()
}

// Download copies an object.
func (b *Bucket) Download(ctx context.Context, key string, to io.Writer) error {
	return b.download(ctx, key, minio.GetObjectOptions{}, to)
}

func (b *Bucket) download(ctx context.Context, key string, options minio.GetObjectOptions, to io.Writer) error {
	body, _, _, err := b.client.GetObject(ctx, b.Bucket, b.Prefix+key, options)
	if err == nil {
		defer body.Close()
		_, err = io.Copy(to, body)
	}
	return b.explain(key, err)
}

// Read returns a small object.
func (b *Bucket) Read(ctx context.Context, key string) ([]byte, error) {
	var data bytes.Buffer
	err := b.Download(ctx, key, &data)
	return data.Bytes(), err
}

func (b *Bucket) upload(ctx context.Context, key string, data io.Reader, size int64, options minio.PutObjectOptions) error {
	options.SendContentMd5, options.DisableMultipart = true, true
	_, err := b.client.Client.PutObject(ctx, b.Bucket, b.Prefix+key, data, size, options)
	return err
}

// Write replaces a small object.
func (b *Bucket) Write(ctx context.Context, key string, data []byte) error {
	return b.explain(key, b.upload(ctx, key, bytes.NewReader(data), int64(len(data)), minio.PutObjectOptions{}))
}

// Put uploads a file and reads it back. It never replaces an object, which could
// be the only copy of other records.
func (b *Bucket) Put(ctx context.Context, key, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	local, remote := sha256.New(), sha256.New()
	size, err := io.Copy(local, file)
	if err != nil {
		return err
	}
	err = b.Download(ctx, key, remote)
	if errors.Is(err, fs.ErrNotExist) {
		if err := b.upload(ctx, key, io.NewSectionReader(file, 0, size), size, minio.PutObjectOptions{}); err != nil {
			return b.explain(key, err)
		}
		err = b.Download(ctx, key, remote)
	}
	if err == nil && !bytes.Equal(local.Sum(nil), remote.Sum(nil)) {
		return fmt.Errorf("%s differs from %s", b.Name(key), path)
	}
	return err
}

// Remove deletes an object.
func (b *Bucket) Remove(ctx context.Context, key string) error {
	return b.explain(key, b.client.RemoveObject(ctx, b.Bucket, b.Prefix+key, minio.RemoveObjectOptions{}))
}

// LeaseTime is how long an upkeep lock lasts, so that a process that died does not block upkeep for ever.
const LeaseTime = time.Hour

const upkeepLock = "upkeep.lock"

// LockUpkeep lets one process at a time merge and expire; others get ErrBusy.
func (b *Bucket) LockUpkeep(ctx context.Context) (func(), error) {
	var options minio.PutObjectOptions
	held, err := b.client.StatObject(ctx, b.Bucket, b.Prefix+upkeepLock, minio.StatObjectOptions{})
	switch err = b.explain(upkeepLock, err); {
	case errors.Is(err, fs.ErrNotExist):
		options.SetMatchETagExcept("*")
	case err != nil:
		return nil, err
	case time.Since(held.LastModified) < LeaseTime:
		return nil, ErrBusy
	default:
		options.SetMatchETag(held.ETag)
	}
	token := rand.Text()
	err = b.upload(ctx, upkeepLock, strings.NewReader(token), int64(len(token)), options)
	ours := func(ctx context.Context) bool {
		holder, err := b.Read(ctx, upkeepLock)
		return err == nil && string(holder) == token
	}
	switch code := minio.ToErrorResponse(err).Code; {
	case err == nil || ours(ctx): // If the reply was lost, the client's retry fails on the lock that its first try stored.
	case code == minio.PreconditionFailed || code == "ConditionalRequestConflict" || code == minio.NoSuchKey:
		return nil, ErrBusy
	default:
		return nil, b.explain(upkeepLock, err)
	}
	return func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
		defer cancel()
		if ours(ctx) { // Another process may have taken the lock while this one was suspended.
			_ = b.Remove(ctx, upkeepLock) // If this fails, the lease expires by itself.
		}
	}, nil
}
