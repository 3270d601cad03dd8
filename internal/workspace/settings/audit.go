package settings

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"filippo.io/age"

	"github.com/dogwood-cli/dogwood/internal/source"
)

// Audit says where the audit log is kept, and what goes in it.
type Audit struct {
	Dir           string // relative to the workspace, unless it is absolute
	RecordResults bool
	RecordPrompts bool
	Archive       string        // s3://bucket/prefix
	Retention     time.Duration // 0: for ever
	Evidence      Evidence
}

// Evidence says how calls' results are kept, encrypted, beside the log.
type Evidence struct {
	On         bool
	Keep       time.Duration
	MaxBytes   int64
	Recipients []string // age public keys; none means the user's own key
}

func readAudit(r *source.Reader, n *source.Node) Audit {
	r.Map(n, "dir", "record_results", "record_prompts", "archive", "retention", "evidence")
	settings := Audit{
		Dir:           cmp.Or(r.String(n.Get("dir")), ".dogwood/audit"),
		RecordResults: r.Bool(n.Get("record_results"), false),
		RecordPrompts: r.Bool(n.Get("record_prompts"), false),
		Archive:       r.String(n.Get("archive")),
		Retention:     readAge(r, n.Get("retention"), 0),
		Evidence:      readEvidence(r, n.Get("evidence")),
	}
	// Someone who sets record_results: false does not want encrypted results kept either.
	settings.Evidence.On = settings.Evidence.On && (settings.RecordResults || n.Get("record_results").Absent())
	if bucket, ok := strings.CutPrefix(settings.Archive, "s3://"); settings.Archive != "" && (!ok || bucket == "" || bucket[0] == '/') {
		r.Expected(n.Get("archive"), "an archive", "write s3://bucket/prefix; the server's address goes in AWS_ENDPOINT_URL")
	}
	return settings
}

// readAge reads a length of time, and refuses a bare number. Elsewhere a bare number is seconds, but someone who
// writes 90 here means days.
func readAge(r *source.Reader, n *source.Node, otherwise time.Duration) time.Duration {
	length := r.Duration(n, otherwise)
	if text := r.String(n); text != "" && length > 0 && strings.Trim(text, "0123456789.") == "" {
		r.Expected(n, "a length of time with its unit", "write "+text+"d for days")
	}
	return length
}

func readEvidence(r *source.Reader, n *source.Node) Evidence {
	on := true
	if !n.Absent() && !n.Is(source.Map) {
		on, n = slices.Contains([]string{"on", "true"}, r.Choice(n, "on", "on", "off", "true", "false")), nil
	}
	r.Map(n, "keep", "max_mb", "recipients")
	evidence := Evidence{
		On: on, Keep: readAge(r, n.Get("keep"), 7*24*time.Hour), MaxBytes: int64(min(r.Int(n.Get("max_mb"), 1024, 1), 1<<30)) << 20,
		Recipients: r.Strings(n.Get("recipients")),
	}
	if evidence.Keep <= 0 {
		r.Expected(n.Get("keep"), "a length of time", "write one such as 7d, or evidence: off")
	}
	for _, item := range r.List(n.Get("recipients")) {
		// The message must not quote it, since it may be the secret key by mistake.
		if _, err := age.ParseRecipients(strings.NewReader(item.Text)); err != nil {
			r.Fail(source.Position{File: &source.File{Name: item.Pos.File.Name}, Line: item.Pos.Line, Column: item.Pos.Column},
				"invalid-value", "this is not an age public key", "write the one that starts with age1, which age-keygen prints, and never the secret key")
		}
	}
	return evidence
}
