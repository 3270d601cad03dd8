package audit

import (
	"bytes"
	"context"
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

// bucket is a store on an S3-compatible server.
type bucket struct {
	Address
	client minio.Core
	keys   *keyChain
}

func openBucket(place string) (*bucket, error) {
	address, err := ParseArchive(place)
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
	return &bucket{address, *client, keys}, nil
}

func (b *bucket) name(key string) string { return "s3://" + b.Bucket + "/" + b.Prefix + key }

func (b *bucket) explain(key string, err error) error {
	switch {
	case err == nil:
		return nil
	case minio.ToErrorResponse(err).Code == minio.NoSuchKey:
		return fs.ErrNotExist
	}
	if why := b.keys.missing.Load(); why != nil && minio.ToErrorResponse(err).StatusCode == http.StatusForbidden {
		err = fmt.Errorf("%w (%s)", err, *why)
	}
	return &unreachableError{fmt.Errorf("%s at %s: %w", b.name(key), b.Endpoint.Host, err)}
}

func (b *bucket) list(ctx context.Context, prefix string) ([]object, error) {
	var objects []object
	for found := range b.client.ListObjectsIter(ctx, b.Bucket, minio.ListObjectsOptions{Prefix: b.Prefix + prefix, Recursive: true}) {
		if found.Err != nil {
			return nil, b.explain("", found.Err)
		}
		objects = append(objects, object{strings.TrimPrefix(found.Key, b.Prefix), found.Size})
	}
	// The listing ends without a word when it is cancelled.
	return objects, ctx.Err()
}

func (b *bucket) download(ctx context.Context, key string, options minio.GetObjectOptions, to io.Writer) error {
	body, _, _, err := b.client.GetObject(ctx, b.Bucket, b.Prefix+key, options)
	if err == nil {
		defer body.Close()
		_, err = io.Copy(to, body)
	}
	return b.explain(key, err)
}

func (b *bucket) read(ctx context.Context, key string) ([]byte, error) {
	var data bytes.Buffer
	err := b.download(ctx, key, minio.GetObjectOptions{}, &data)
	return data.Bytes(), err
}

func (b *bucket) upload(ctx context.Context, key string, data io.Reader, size int64, options minio.PutObjectOptions) error {
	options.SendContentMd5, options.DisableMultipart = true, true
	_, err := b.client.Client.PutObject(ctx, b.Bucket, b.Prefix+key, data, size, options)
	return err
}

func (b *bucket) write(ctx context.Context, key string, data []byte) error {
	return b.explain(key, b.upload(ctx, key, bytes.NewReader(data), int64(len(data)), minio.PutObjectOptions{}))
}

// put uploads a file and reads it back. It never replaces an object, which could
// be the only copy of other records.
func (b *bucket) put(ctx context.Context, key, path string) error {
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
	err = b.download(ctx, key, minio.GetObjectOptions{}, remote)
	if errors.Is(err, fs.ErrNotExist) {
		if err := b.upload(ctx, key, io.NewSectionReader(file, 0, size), size, minio.PutObjectOptions{}); err != nil {
			return b.explain(key, err)
		}
		err = b.download(ctx, key, minio.GetObjectOptions{}, remote)
	}
	if err == nil && !bytes.Equal(local.Sum(nil), remote.Sum(nil)) {
		return fmt.Errorf("%s differs from %s", b.name(key), path)
	}
	return err
}

func (b *bucket) remove(ctx context.Context, key string) error {
	return b.explain(key, b.client.RemoveObject(ctx, b.Bucket, b.Prefix+key, minio.RemoveObjectOptions{}))
}

// leaseTime is how long the lock of a process that died stops upkeep.
const leaseTime = time.Hour

func (b *bucket) lockUpkeep(ctx context.Context) (func(), error) {
	var options minio.PutObjectOptions
	held, err := b.client.StatObject(ctx, b.Bucket, b.Prefix+upkeepLock, minio.StatObjectOptions{})
	switch err = b.explain(upkeepLock, err); {
	case errors.Is(err, fs.ErrNotExist):
		options.SetMatchETagExcept("*")
	case err != nil:
		return nil, err
	case time.Since(held.LastModified) < leaseTime:
		return nil, errBusy
	default:
		options.SetMatchETag(held.ETag)
	}
	token := newChainID()
	err = b.upload(ctx, upkeepLock, strings.NewReader(token), int64(len(token)), options)
	ours := func(ctx context.Context) bool {
		holder, err := b.read(ctx, upkeepLock)
		return err == nil && string(holder) == token
	}
	switch code := minio.ToErrorResponse(err).Code; {
	case err == nil || ours(ctx): // After a lost reply the client tries again, and meets its own lock.
	case code == minio.PreconditionFailed || code == "ConditionalRequestConflict" || code == minio.NoSuchKey:
		return nil, errBusy
	default:
		return nil, b.explain(upkeepLock, err)
	}
	return func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
		defer cancel()
		if ours(ctx) { // A process that was suspended may have lost it.
			_ = b.remove(ctx, upkeepLock) // it runs out anyway
		}
	}, nil
}

// withoutReaders cannot wait for an archive's readers. One that loses a file
// gets an error, never a short answer.
func (b *bucket) withoutReaders(_ context.Context, change func() error) error { return change() }

func (b *bucket) open(ctx context.Context, o object) (readerAtCloser, error) {
	return &remoteFile{ctx: ctx, bucket: b, object: o}, nil
}
