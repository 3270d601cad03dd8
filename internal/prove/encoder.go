package prove

import (
	"slices"
	"strings"
)

// encoder writes one question, about one call or several.
type encoder struct {
	script
	namedAgents   []string // any other agent stands for all the rest
	withoutSchema bool     // take nothing from a schema but types
	rough         bool     // leave loops free unless their length is known, which makes a much smaller script
	looseParts    bool     // relate neither a part's name to its path nor its path to an argument, which z3 finds hard
	fourPlaces    bool     // leave out the calls with numbers that Cedar could not hold

	universes  map[string]*universe
	universals []universal
	freeSets   []*set
	amounts    map[string]*amount // by the term of a double
	digits     string             // the function from a number to its text
	atEnd      []func()           // these add what depends on all that was read

	fieldCount, termCount int
	setDepth              int // how many comparisons of sets are open

	free []string // the parts of expressions that have no encoding, with repeats

	// No proof rests on these. The first keep a model to where the encoding is exact,
	// so that the engine will confirm it. The others make it more like a real call.
	exact, preferences []string
}

func newEncoder(namedAgents []string) *encoder {
	return &encoder{script: script{matches: map[string][]match{}}, namedAgents: namedAgents, universes: map[string]*universe{}, amounts: map[string]*amount{}}
}

func (e *encoder) wantExact(term string) {
	if term != yes && term != no {
		e.exact = append(e.exact, term)
	}
}

func (e *encoder) prefer(term string) {
	if term != yes && term != no {
		e.preferences = append(e.preferences, term)
	}
}

func (e *encoder) preferFirst(term string) { e.preferences = slices.Insert(e.preferences, 0, term) }

// assumeOrdinary leaves out calls with numbers past what Cedar holds, where the question does.
func (e *encoder) assumeOrdinary(term string) {
	if e.fourPlaces {
		e.assert(term)
	}
}

func (e *encoder) noteFree(what string) {
	e.free = append(e.free, what)
}

// caveat names what was left free, for the end of a reason.
func (e *encoder) caveat() string {
	if e.free == nil {
		return ""
	}
	return "; proofs do not look into " + strings.Join(slices.Compact(slices.Sorted(slices.Values(e.free))), ", ")
}

func (e *encoder) texts(texts []string) *set {
	items := make([]*value, len(texts))
	for i, item := range texts {
		items[i] = text(e.quote(item))
	}
	return e.literalSet(items).set
}

// finish completes the script. After it, terms can be built only from those that it has.
func (e *encoder) finish() {
	for i := 0; i < len(e.atEnd); i++ {
		e.atEnd[i]()
	}
	e.closeSets()
	e.finished = true
}
