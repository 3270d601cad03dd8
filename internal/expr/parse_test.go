package expr

import (
	"strings"
	"testing"

	"cel.dev/cel-go/common/debug"
	"pgregory.net/rapid"

	"github.com/dogwood-cli/dogwood/internal/testenv"
)

func TestBothParsersGiveOneTree(t *testing.T) {
	testenv.Seed(t, 1500)
	env, err := beforeCallEnv()
	if err != nil {
		t.Fatal(err)
	}
	leaves := rapid.SampledFrom([]string{
		"args.a", "x", "1", "-1", "0x1F", "2u", "1.5", "1e3", ".5", "-9223372036854775808", `"a\n\u00e9"`, `r'\d'`, `b"\xff"`, `'''a'b'''`, "true", "null", "has(args.a.b)",
	})
	forms := rapid.SampledFrom([]string{
		"@ && @", "@ || @", "@ ? @ : @", "@ < @", "@ == @", "@ != @", "@ in @", "@ + @", "@ - @", "@ -@", "@ * @", "@ / @", "@ % @", "!@", "-@", "(@)", "[@, ?@,]", "{@: @}",
		"@.b", "@.?b", "@[@]", "@[?@]", "@.f(@)", "size(@)", "@.exists(x, @)", "@.all(k, v, @)", "@.map(x, @, @)", "cel.bind(x, @, @)", "math.greatest(@, @)", "@ // note\n",
	})
	var draw func(t *rapid.T, depth int) string
	draw = func(t *rapid.T, depth int) string {
		if rapid.IntRange(0, depth).Draw(t, "depth") == 0 {
			return leaves.Draw(t, "leaf")
		}
		pieces := strings.Split(forms.Draw(t, "form"), "@")
		for i := range pieces[1:] {
			pieces[i] += draw(t, depth-1)
		}
		return strings.Join(pieces, "")
	}
	compared := 0
	rapid.Check(t, func(t *rapid.T) {
		text := draw(t, 5)
		quick := parseQuickly(env, text)
		if quick == nil {
			return
		}
		compared++
		usual, issues := env.Parse(text)
		if issues.Err() != nil {
			t.Fatalf("%s: only the default parser refuses it: %v", text, issues.Err())
		}
		if got, want := debug.ToDebugString(quick.NativeRep().Expr()), debug.ToDebugString(usual.NativeRep().Expr()); got != want {
			t.Fatalf("%s:\ngot  %s\nwant %s", text, got, want)
		}
	})
	if compared < 500 {
		t.Errorf("only %d expressions were compared", compared)
	}
}
