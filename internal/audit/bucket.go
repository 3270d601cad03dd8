package audit

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
)

// IsArchive reports whether a place is an s3:// address rather than a folder.
func IsArchive(place string) bool { return strings.HasPrefix(strings.ToLower(place), "s3://") }

// Address is where an archive is.
type Address struct {
	Endpoint *url.URL
	Bucket   string
	Prefix   string // empty, or ends in a slash
	Region   string
	// custom is true for a store other than Amazon's.
	custom bool
}

// ParseArchive reads s3://bucket/prefix, with the endpoint and region of the
// standard AWS_* variables.
func ParseArchive(place string) (Address, error) {
	var a Address
	if IsArchive(place) {
		a.Bucket, a.Prefix, _ = strings.Cut(place[len("s3://"):], "/")
	}
	if a.Bucket == "" {
		return a, fmt.Errorf("%q is not an archive: write s3://bucket/prefix", place)
	}
	if a.Prefix = strings.Trim(a.Prefix, "/"); a.Prefix != "" {
		a.Prefix += "/"
	}
	a.Region = cmp.Or(os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION"))
	endpoint := cmp.Or(os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL"))
	if a.custom = endpoint != ""; a.custom {
		a.Region = cmp.Or(a.Region, "us-east-1")
	} else if endpoint = "https://s3.amazonaws.com"; a.Region != "" {
		endpoint = "https://s3." + a.Region + ".amazonaws.com"
		if strings.HasPrefix(a.Region, "cn-") {
			endpoint += ".cn"
		}
	}
	var err error
	a.Endpoint, err = url.Parse(strings.TrimSuffix(endpoint, "/"))
	if err != nil || a.Endpoint.Host == "" || a.Endpoint.Path != "" || a.Endpoint.Scheme != "http" && a.Endpoint.Scheme != "https" {
		return a, fmt.Errorf("AWS_ENDPOINT_URL is %q: write a scheme and a host, such as https://s3.example.com:9000", endpoint)
	}
	return a, nil
}

// URL is the HTTP address of the archive's prefix, in path style.
func (a Address) URL() string { return a.Endpoint.String() + "/" + a.Bucket + "/" + a.Prefix }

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

// remoteFile reads an object by ranges, so a look-up fetches little but footers.
type remoteFile struct {
	ctx    context.Context
	bucket *bucket
	object
	heldAt int64
	held   []byte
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

// hold keeps a range in memory until done.
func (f *remoteFile) hold(from, to int64) (done func(), err error) {
	data, err := f.fetch(from, to)
	if err != nil {
		return nil, err
	}
	f.heldAt, f.held = from, data
	return func() { f.held = nil }, nil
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
