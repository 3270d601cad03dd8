package regress

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/workspace"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

// These are the defaults for options that are zero.
const (
	DefaultMaxSteps = 7
	DefaultParallel = 4
)

// Mode says where replies come from.
type Mode int

// The modes.
const (
	Live        Mode = iota
	Record           // ask the model, and save its replies as cassettes
	RecordStale      // replay the cassettes that are not stale, and record the rest
	Offline
)

// Options say what is asked, of whom, and what counts as passing.
type Options struct {
	Mode   Mode
	Models []string // none: the first in the settings
	Agent  *Agent   // asked in place of any model

	Run  *regexp.Regexp // selects questions by id; nil means all
	Tags []string       // selects questions that have any of these tags; none means all

	Repeat   int // 0: once, or as often as a cassette was recorded
	MinPass  MinPass
	MaxSteps int // for each user turn
	Parallel int
	MaxCost  float64 // 0: no limit

	NoBaseline, SaveBaseline bool

	Progress func(done, total int) // may be nil; never called twice at once
}

// MinPass is how many of a question's runs must pass. The zero value is all.
type MinPass struct {
	count int
	share float64
}

// ParseMinPass reads a count, such as 4, or a share, such as 0.8 or 80%.
func ParseMinPass(text string) (MinPass, error) {
	if count, err := strconv.Atoi(text); err == nil && count > 0 {
		return MinPass{count: count}, nil
	}
	number, percent := strings.CutSuffix(text, "%")
	share, err := strconv.ParseFloat(number, 64)
	if percent {
		share /= 100
	}
	if err == nil && share > 0 && share <= 1 {
		return MinPass{share: share}, nil
	}
	return MinPass{}, errors.New("use a number of runs, such as 4, or a share, such as 0.8 or 80%")
}

func (m MinPass) of(runs int) int {
	// As a double, 0.28 times 25 is slightly over 7. Subtracting 1e-9 keeps it from being rounded up to 8.
	return cmp.Or(m.count, max(1, int(math.Ceil(cmp.Or(m.share, 1)*float64(runs)-1e-9))))
}

func (o Options) selected(all []*Question) ([]*Question, error) {
	var tags []string
	for _, q := range all {
		tags = append(tags, q.Tags...)
	}
	slices.Sort(tags)
	for _, tag := range o.Tags {
		if !slices.Contains(tags, tag) {
			return nil, fmt.Errorf("no question has the tag %q; %s", tag, source.Suggest(tag, slices.Compact(tags)))
		}
	}
	chosen := slices.DeleteFunc(slices.Clone(all), func(q *Question) bool {
		tagged := slices.ContainsFunc(o.Tags, func(tag string) bool { return slices.Contains(q.Tags, tag) })
		return o.Run != nil && !o.Run.MatchString(q.ID) || len(o.Tags) > 0 && !tagged
	})
	if len(chosen) == 0 {
		return nil, errors.New("no question matches --run and --tag")
	}
	return chosen, nil
}

func (o Options) models(ws *workspace.Workspace) (chosen []settings.Model, err error) {
	known := ws.Settings.Models
	if len(known) == 0 && o.Mode == Offline {
		if known, err = recordedModel(ws); err != nil {
			return nil, err
		}
	}
	if len(known) == 0 {
		return nil, errors.New(`there is no model to ask; add one to dogwood.yaml or a --config file, such as models: [{name: local, provider: openai, base_url: "http://127.0.0.1:8080/v1", model: qwen}]`)
	}
	if len(o.Models) == 0 {
		return known[:1], nil
	}
	var names []string
	for _, model := range known {
		names = append(names, model.Name)
	}
	for i, name := range o.Models {
		at := slices.Index(names, name)
		if at < 0 {
			return nil, fmt.Errorf("the settings have no model %q; %s", name, source.Suggest(name, names))
		}
		if !slices.Contains(o.Models[:i], name) {
			chosen = append(chosen, known[at])
		}
	}
	return chosen, nil
}
