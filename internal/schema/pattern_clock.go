package schema

import (
	"strings"
	"time"
)

// patternsTimeLimit is for all the matches of one value together. Without it, each
// of a list's thousands of strings could take nearly the limit of one match.
const patternsTimeLimit = time.Second

// patternClock adds up the time that one value's patterns take, and raises
// slowPattern past the limit. A nil one sets no limit.
type patternClock struct {
	spent time.Duration
}

// check is given the start of the work that is under way.
func (c *patternClock) check(start time.Time) {
	if c.spent+time.Since(start) > patternsTimeLimit {
		panic(slowPattern{})
	}
}

// charge is given the start of the work that has ended.
func (c *patternClock) charge(start time.Time) {
	if c.spent += time.Since(start); c.spent > patternsTimeLimit {
		panic(slowPattern{})
	}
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
