package tools

import (
	"fmt"
	"path"
	"strings"
	"unicode/utf8"

	"github.com/dogwood-cli/dogwood/internal/lazy"
)

var (
	notFileName   = lazy.Regexp(`[^\pL\pN_.-]+|\.{2,}`)
	windowsDevice = lazy.Regexp(`(?i)^(con|prn|aux|nul|com\pN|lpt\pN)(\.|$)`)
)

// fileNames hands out paths that do not collide, even on a file system that ignores case.
type fileNames map[string]bool

func (taken fileNames) take(name string) bool {
	folded := strings.ToLower(strings.ToUpper(name))
	free := !taken[folded]
	taken[folded] = true
	return free
}

// choose returns an unused path directly inside dir, with the name changed only as far as is needed to make it safe.
func (taken fileNames) choose(dir, name, extension string) string {
	const longest = 150
	stem := strings.Trim(notFileName.ReplaceAllString(name, "_"), ".-")
	for len(stem) > longest {
		_, size := utf8.DecodeLastRuneInString(stem)
		stem = stem[:len(stem)-size]
	}
	if stem == "" || windowsDevice.MatchString(stem) {
		stem = "tool_" + stem
	}
	chosen := path.Join(dir, stem+extension)
	for n := 2; !taken.take(chosen); n++ {
		chosen = path.Join(dir, fmt.Sprintf("%s-%d%s", stem, n, extension))
	}
	return chosen
}
