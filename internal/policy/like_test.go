package policy

import (
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/cedar-policy/cedar-go"

	"github.com/dogwood-cli/dogwood/internal/source"
)

// Cedar's own evaluator and Go's regular expressions are the witnesses.
func TestTheFixForMatchesMeansTheSameOrIsNoPattern(t *testing.T) {
	texts := []string{"", ".env", "a/.env", ".env.local", "xenv", ".ENV", "/srv/a", "a/srv/", "a*b", "axb", `a"b\`, "a\nb", ".env\n"}
	for pattern, hasFix := range map[string]bool{
		`\.env$`: true, `^/srv/`: true, `^\.env$`: true, `env`: true, `a\*b`: true, `a"b\\`: true,
		`.env$`: false, `(?i)\.env`: false, `a.*b`: false, `a|srv`: false, `(?m)env$`: false, `^`: false, `(`: false,
	} {
		_, problems := Parse([]*source.File{{Text: "forbid (principal, action, resource) when { context.path.matches(" + strconv.Quote(pattern) + ") };"}})
		condition, fixed := strings.CutPrefix(problems[0].Fix, "write ")
		if fixed != hasFix {
			t.Errorf("%s: the fix is %s", pattern, problems[0].Fix)
		}
		if !fixed {
			continue
		}
		set, err := cedar.NewPolicySetFromBytes("", []byte("permit (principal, action, resource) when { "+condition+" };"))
		if err != nil {
			t.Fatal(condition, err)
		}
		for _, text := range texts {
			holds, _ := cedar.Authorize(set, nil, cedar.Request{Context: cedar.NewRecord(cedar.RecordMap{"path": cedar.String(text)})})
			if bool(holds) != regexp.MustCompile(pattern).MatchString(text) {
				t.Errorf("%s and %s differ on %q", pattern, condition, text)
			}
		}
	}
}
