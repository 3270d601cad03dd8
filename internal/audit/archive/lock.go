package archive

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
)

// LeaseTime is how long the lock of a process that died stops upkeep.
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
	case err == nil || ours(ctx): // After a lost reply the client tries again, and meets its own lock.
	case code == minio.PreconditionFailed || code == "ConditionalRequestConflict" || code == minio.NoSuchKey:
		return nil, ErrBusy
	default:
		return nil, b.explain(upkeepLock, err)
	}
	return func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
		defer cancel()
		if ours(ctx) { // A process that was suspended may have lost it.
			_ = b.Remove(ctx, upkeepLock) // it runs out anyway
		}
	}, nil
}
