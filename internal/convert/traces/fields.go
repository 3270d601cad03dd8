package traces

import (
	"math"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/source"
)

// lenient accepts the bad JSON that real logs hold, such as half an emoji or a key that a model wrote twice. Judging
// such arguments is the engine's job, not the importer's.
var lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// fields is a JSON object whose members are not parsed until they are needed.
// A member that is missing or of another type reads as the zero value, because
// the same key means different things in different formats.
type fields map[string]jsonvalue.Raw

func decode[T any](raw jsonvalue.Raw, kind jsontext.Kind) T {
	var value, zero T
	if raw.Kind() != kind || json.Unmarshal(raw, &value, lenient) != nil {
		return zero
	}
	return value
}

func asFields(raw jsonvalue.Raw) fields        { return decode[fields](raw, '{') }
func asList(raw jsonvalue.Raw) []jsonvalue.Raw { return decode[[]jsonvalue.Raw](raw, '[') }

// asText returns a string, or a number as it was written.
func asText(raw jsonvalue.Raw) string {
	if raw.Kind() == '0' {
		return string(raw)
	}
	return decode[string](raw, '"')
}

// asObjects returns the objects in a list.
func asObjects(raw jsonvalue.Raw) []fields {
	var objects []fields
	for _, item := range asList(raw) {
		if object := asFields(item); object != nil {
			objects = append(objects, object)
		}
	}
	return objects
}

// unquoted returns the JSON inside a string, and any other value as it is.
func unquoted(raw jsonvalue.Raw) jsonvalue.Raw {
	if raw.Kind() == '"' {
		return jsonvalue.Raw(asText(raw))
	}
	return raw
}

// first returns the first of the members that is there and not null.
func (f fields) first(names ...string) jsonvalue.Raw {
	for _, name := range names {
		if raw := f[name]; len(raw) > 0 && raw.Kind() != 'n' {
			return raw
		}
	}
	return nil
}

// add sets a member that is not yet there.
func (f fields) add(name string, value jsonvalue.Raw) {
	if value != nil && !f.has(name) {
		f[name] = value
	}
}

func (f fields) has(names ...string) bool         { return f.first(names...) != nil }
func (f fields) text(names ...string) string      { return asText(f.first(names...)) }
func (f fields) object(names ...string) fields    { return asFields(f.first(names...)) }
func (f fields) objects(names ...string) []fields { return asObjects(f.first(names...)) }
func (f fields) isTrue(name string) bool          { return f[name].Kind() == 't' }

// time reads RFC 3339, or a count since 1970. The count's size tells seconds,
// milliseconds, microseconds and nanoseconds apart for any date from 1974 on.
func (f fields) time(names ...string) time.Time {
	text := f.text(names...)
	count, err := strconv.ParseFloat(text, 64)
	if err != nil {
		moment, _ := source.ParseTime(text) // A time in another spelling counts as not recorded, with a warning.
		return moment
	}
	if !(count > 0 && count < math.MaxInt64) {
		return time.Time{}
	}
	const tooManySeconds = 1e11
	perSecond := int64(1)
	for count/float64(perSecond) >= tooManySeconds {
		perSecond *= 1000
	}
	if whole, err := strconv.ParseInt(text, 10, 64); err == nil {
		return time.Unix(whole/perSecond, whole%perSecond*(1e9/perSecond))
	}
	return time.UnixMicro(int64(math.Round(count / float64(perSecond) * 1e6)))
}
