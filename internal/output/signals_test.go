package output

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/dogwood-cli/dogwood/internal/testenv"
)

func TestReadingTwoHalvesAtOnceMissesNoSignal(t *testing.T) {
	testenv.Seed(t, 2000)
	texts, automata := suspectText(), tables()
	rapid.Check(t, func(t *rapid.T) {
		text, states := texts.Draw(t, "text"), automata.start
		var want signals
		for _, char := range []byte(text) {
			states = automata.step(states, char)
			want |= automata.signals(states)
		}
		// A half that starts inside an escape may count one more digit, and the text is then disguised anyway.
		if got := detect(text); got&want != want || got != want && want&disguised == 0 {
			t.Fatalf("got %b, want %b", got, want)
		}
	})
}
