package workspace

import (
	"cmp"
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
	return Audit{
		Dir:           cmp.Or(r.String(n.Get("dir")), ".dogwood/audit"),
		RecordResults: r.Bool(n.Get("record_results"), false),
		RecordPrompts: r.Bool(n.Get("record_prompts"), false),
		Archive:       r.String(n.Get("archive")),
		Retention:     r.Duration(n.Get("retention"), 0),
	}
}
