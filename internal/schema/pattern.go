package schema

import (
	"errors"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/dlclark/regexp2/v2"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/dogwood-cli/dogwood/internal/lazy"
)

const (
	patternTimeLimit = 250 * time.Millisecond
	maxPattern       = 64 << 10 // Compiling a pattern takes about a thousand times its size in memory.
)

// pattern is an ECMA-262 regular expression. Go's own engine, which takes linear
// time, stands in wherever the two are known to agree.
type pattern struct {
	ecma   *regexp2.Regexp
	linear *regexp.Regexp // nil if Go lacks the syntax, or gives it another meaning
	clock  *patternClock
}

// slowPattern is the panic that ends a validation at the time limit. A plain
// "no match" would count as a pass under `not`.
type slowPattern struct{}

var readsDifferently = lazy.Regexp(`\[:|\[\^?\]|\\[aAzQEC0-9]|\(\?[^:]`)

func compilePattern(text string) (*pattern, error) {
	if len(text) > maxPattern {
		return nil, errors.New("the pattern is past the limit of 64 KiB")
	}
	ecma, err := regexp2.Compile(text, regexp2.ECMAScript|regexp2.Unicode)
	if err != nil {
		// Many real patterns have escapes, such as \-, that only the older syntax takes.
		if ecma, err = regexp2.Compile(text, regexp2.ECMAScript); err != nil {
			return nil, err
		}
	}
	ecma.MatchTimeout = patternTimeLimit
	p := &pattern{ecma: ecma}
	if !readsDifferently.MatchString(text) {
		p.linear, _ = regexp.Compile(text)
	}
	return p, nil
}

// patternSet keeps the patterns of a schema as it is first compiled, for its copies to share.
type patternSet struct {
	known  map[string]*pattern
	closed bool // the schema is compiled, so any further pattern is a caller's argument and is not kept
}

func (s *patternSet) compile(text string) (jsonschema.Regexp, error) {
	if p := s.known[text]; p != nil {
		return p, nil
	}
	p, err := compilePattern(text)
	if err == nil && !s.closed {
		s.known[text] = p
	}
	return p, err
}

// clockedEngine returns a regexp engine whose patterns count their time on clock. Under format: regex, the library
// also has it compile a caller's argument, which is never cached.
func clockedEngine(known map[string]*pattern, clock *patternClock) jsonschema.RegexpEngine {
	return func(text string) (jsonschema.Regexp, error) {
		if p := known[text]; p != nil {
			return &pattern{ecma: p.ecma, linear: p.linear, clock: clock}, nil
		}
		defer clock.charge(time.Now())
		return compilePattern(text)
	}
}

func (p *pattern) String() string { return p.ecma.String() }

func (p *pattern) MatchString(text string) bool { return p.match(text, p.clock) }

func (p *pattern) match(text string, clock *patternClock) bool {
	var start time.Time
	if clock != nil {
		start = time.Now()
		defer clock.charge(start)
	}
	// The engines disagree on which of these characters are spaces and line ends.
	disputed := func(r rune) bool { return r >= utf8.RuneSelf || r == '\r' || r == '\v' }
	if p.linear != nil && !strings.ContainsFunc(text, disputed) {
		if clock != nil && len(text) > checkEvery {
			return p.linear.MatchReader(&clockedText{Reader: strings.NewReader(text), clock: clock, start: start})
		}
		return p.linear.MatchString(text)
	}
	matched, err := p.ecma.MatchString(text)
	if err != nil {
		panic(slowPattern{})
	}
	return matched
}

// patternsTimeLimit is for all the matches of one value together. Without it, each
// of a list's thousands of strings could take nearly the limit of one match.
const patternsTimeLimit = time.Second

// patternClock adds up the time that one value's patterns take, and raises
// slowPattern past the limit. A nil one sets no limit.
type patternClock struct {
	spent time.Duration
}

// check panics if the time spent, plus the time since start, is past the limit.
func (c *patternClock) check(start time.Time) {
	if c.spent+time.Since(start) > patternsTimeLimit {
		panic(slowPattern{})
	}
}

// charge checks the limit, and adds the time since start to the time spent.
func (c *patternClock) charge(start time.Time) {
	c.check(start)
	c.spent += time.Since(start)
}

// checkEvery is how many bytes Go's engine reads between two looks at the clock.
const checkEvery = 1024

// clockedText lets the clock interrupt Go's engine, whose linear time is still
// the length of the text times the size of the pattern.
type clockedText struct {
	*strings.Reader
	clock *patternClock
	start time.Time
	read  int
}

func (t *clockedText) ReadRune() (r rune, size int, err error) {
	if t.read++; t.read%checkEvery == 0 {
		t.clock.check(t.start)
	}
	return t.Reader.ReadRune()
}
