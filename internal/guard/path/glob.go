package path

import (
	"os"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/pattern"
)

// The limits on the globs of one call. Past either, a pattern is not expanded.
const (
	mostMatches = 2000
	mostListed  = 50000 // entries that are looked at
)

// Glob returns the paths that a shell's pattern matches, spelled as the pattern is. It takes
// ** to match at any depth, as zsh does, which includes all that bash matches.
func (d *Disk) Glob(glob string) (matches []string, expanded bool) {
	found := []string{""}
	elements := strings.Split(glob, "/")
	for i, element := range elements {
		var next []string
		for _, dir := range found {
			if i > 0 && (dir != "" || elements[0] == "") {
				dir = strings.TrimSuffix(dir, "/") + "/"
			}
			switch {
			case element == "**":
				if i < len(elements)-1 {
					next = append(next, dir)
				}
				next = d.descendants(next, dir)
			case pattern.HasMeta(element, 0):
				next = append(next, d.list(dir, matcher(element, false))...)
			default:
				next = append(next, dir+Unescape(element))
			}
			if d.listed > mostListed {
				d.gaveUp = true
				return nil, false
			}
		}
		found = next
	}
	matches = slices.DeleteFunc(found, func(name string) bool {
		return !slices.ContainsFunc(d.places(name), func(place string) bool {
			_, err := os.Lstat(place)
			return err == nil
		})
	})
	if d.matched+len(matches) > mostMatches {
		d.gaveUp = true
		return nil, false
	}
	d.matched += len(matches)
	slices.Sort(matches)
	return slices.Compact(matches), true
}

// places returns where a path may be.
func (d *Disk) places(written string) []string {
	places, rest := d.split(written)
	for i, base := range places {
		places[i] = strings.TrimSuffix(base, separator) + separator + rest
	}
	return places
}

func (d *Disk) entries(dir string) (all []os.DirEntry) {
	for _, place := range d.places(dir) {
		entries, _ := os.ReadDir(place)
		all = append(all, entries...)
	}
	d.listed += len(all) + 1
	return all
}

func (d *Disk) list(dir string, matches func(string) bool) (names []string) {
	for _, entry := range d.entries(dir) {
		if matches(entry.Name()) {
			names = append(names, dir+entry.Name())
		}
	}
	return names
}

func (d *Disk) descendants(names []string, dir string) []string {
	for _, entry := range d.entries(dir) {
		if strings.HasPrefix(entry.Name(), ".") || d.listed > mostListed {
			continue
		}
		if names = append(names, dir+entry.Name()); entry.IsDir() {
			names = d.descendants(names, dir+entry.Name()+"/")
		}
	}
	return names
}

// matcher tests names against one element of a pattern. One that cannot be read matches every name.
func matcher(element string, hiddenToo bool) func(string) bool {
	text, err := pattern.Regexp(element, pattern.EntireString)
	compiled, _ := regexp.Compile(text)
	hiddenToo = hiddenToo || strings.HasPrefix(Unescape(element), ".")
	return func(name string) bool {
		return err != nil || compiled == nil || (hiddenToo || !strings.HasPrefix(name, ".")) && compiled.MatchString(name)
	}
}

// Unescape removes the backslashes that quote characters in a pattern.
func Unescape(glob string) string {
	if !strings.Contains(glob, `\`) {
		return glob
	}
	var text strings.Builder
	for i := 0; i < len(glob); i++ {
		if glob[i] == '\\' && i+1 < len(glob) {
			i++
		}
		text.WriteByte(glob[i])
	}
	return text.String()
}
