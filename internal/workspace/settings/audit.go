package settings

import (
	"cmp"
	"strings"
	"time"

	"github.com/dogwood-cli/dogwood/internal/source"
)

// Audit says where the audit log is kept, and what goes in it.
type Audit struct {
	Dir           string // relative to the workspace, unless it is absolute
	RecordResults bool
	RecordPrompts bool
	Archive       string        // s3://bucket/prefix
	Retention     time.Duration // 0: for ever
}

func readAudit(r *source.Reader, n *source.Node) Audit {
	r.Map(n, "dir", "record_results", "record_prompts", "archive", "retention")
	settings := Audit{
		Dir:           cmp.Or(r.String(n.Get("dir")), ".dogwood/audit"),
		RecordResults: r.Bool(n.Get("record_results"), false),
		RecordPrompts: r.Bool(n.Get("record_prompts"), false),
		Archive:       r.String(n.Get("archive")),
		Retention:     r.Duration(n.Get("retention"), 0),
	}
	if bucket, ok := strings.CutPrefix(settings.Archive, "s3://"); settings.Archive != "" && (!ok || bucket == "" || bucket[0] == '/') {
		r.Expected(n.Get("archive"), "an archive", "write s3://bucket/prefix; the server's address goes in AWS_ENDPOINT_URL")
	}
	// A bare number is seconds elsewhere, but someone who writes 90 here means days.
	if text := r.String(n.Get("retention")); settings.Retention > 0 && strings.Trim(text, "0123456789.") == "" {
		r.Expected(n.Get("retention"), "a length of time with its unit", "write "+text+"d for days")
	}
	return settings
}
