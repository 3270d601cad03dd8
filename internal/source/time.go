package source

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// ParseDuration reads Go's durations, days (7d), and a bare number of seconds.
func ParseDuration(text string) (time.Duration, error) {
	text = strings.ReplaceAll(text, " ", "")
	unit := time.Second
	count, inDays := strings.CutSuffix(text, "d")
	if inDays {
		unit = 24 * time.Hour
	}
	if number, err := strconv.ParseFloat(count, 64); err == nil && math.Abs(number) < math.MaxInt64/float64(unit) {
		return time.Duration(number * float64(unit)), nil
	}
	duration, err := time.ParseDuration(text)
	if err != nil {
		return 0, fmt.Errorf("%.40q is not a length of time such as 30s, 15m, 24h or 7d", text)
	}
	return duration, nil
}

// timeLayouts are ISO 8601 as programs print it. Any of them takes fractions of a second.
var timeLayouts = []string{
	time.RFC3339, "2006-01-02T15:04:05", time.DateOnly,
	"2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05Z07", "2006-01-02T15:04Z07:00", "2006-01-02T15:04",
}

// ParseTime reads RFC 3339, with T or a space, and an offset with or without its
// colon. A date alone, or a time without a zone, is in UTC.
func ParseTime(text string) (time.Time, error) {
	normal := strings.Replace(strings.ToUpper(strings.TrimSpace(text)), " ", "T", 1)
	normal = strings.ReplaceAll(strings.TrimSuffix(normal, "UTC"), " ", "")
	for _, layout := range timeLayouts {
		if moment, err := time.Parse(layout, normal); err == nil {
			return moment.UTC(), nil
		}
	}
	return time.Time{}, fmt.Errorf("%.40q is not a time such as 2026-01-31T09:00:00Z", text)
}
