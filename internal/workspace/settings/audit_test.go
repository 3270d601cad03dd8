package settings_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

func TestEvidenceSettings(t *testing.T) {
	const secret = "AGE-SECRET-KEY-1BYMISTAKE"
	for text, want := range map[string]string{
		"{}":                                         "{true 168h0m0s 1073741824 []}",
		"{evidence: {keep: 2d, max_mb: 1}}":          "{true 48h0m0s 1048576 []}",
		"{evidence: off}":                            "{false 168h",
		"{evidence: false}":                          "{false 168h",
		"{record_results: false}":                    "{false 168h",
		"{record_results: true}":                     "{true 168h",
		"{evidence: of}":                             "one of on, off",
		"{evidence: {keep: 7}}":                      "write 7d",
		"{evidence: {recipients: [" + secret + "]}}": "not an age public key",
	} {
		loaded, problems := settings.Load(fstest.MapFS{settings.File: {Data: []byte("audit: " + text)}}, nil)
		got := fmt.Sprint(loaded.Audit.Evidence)
		for _, problem := range problems {
			got = problem.Message + "; " + problem.Fix + problem.SourceLine
		}
		if !strings.Contains(got, want) || strings.Contains(got, secret) {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}
