package main

import (
	"fmt"
	"math"
	"slices"
	"strconv"
)

// series is one quantity, measured once in each round.
type series []float64

// interleave runs every side of a comparison once a round. Each round starts with a different side, so that a machine
// that warms up or slows down favours none. It returns each side's results by round.
func interleave[T any](rounds int, sides ...func() (T, error)) ([][]T, error) {
	results := make([][]T, len(sides))
	for round := range rounds {
		for turn := range sides {
			side := (round + turn) % len(sides)
			result, err := sides[side]()
			if err != nil {
				return nil, err
			}
			results[side] = append(results[side], result)
		}
	}
	return results, nil
}

// each takes one quantity from the result of every round.
func each[T any](rounds []T, quantity func(T) float64) series {
	s := make(series, len(rounds))
	for i, round := range rounds {
		s[i] = quantity(round)
	}
	return s
}

// over divides round by round.
func (s series) over(other series) series {
	ratios := make(series, min(len(s), len(other)))
	for i := range ratios {
		ratios[i] = s[i] / other[i]
	}
	return ratios
}

// minus subtracts round by round.
func (s series) minus(other series) series {
	differences := make(series, min(len(s), len(other)))
	for i := range differences {
		differences[i] = s[i] - other[i]
	}
	return differences
}

func (s series) times(factor float64) series {
	return each(s, func(value float64) float64 { return value * factor })
}

func (s series) median() float64 {
	sorted := slices.Sorted(slices.Values(s))
	return (sorted[(len(s)-1)/2] + sorted[len(s)/2]) / 2
}

// percentile is by nearest rank.
func (s series) percentile(percent int) float64 {
	return slices.Sorted(slices.Values(s))[(len(s)*percent+99)/100-1]
}

// highest returns the maximum. It is used for memory, whose limit must hold in every round.
func (s series) highest() series { return series{slices.Max(s)} }

// in shows the median.
func (s series) in(unit string) string { return number(s.median()) + unit }

// spread shows the median, and then the least and the greatest.
func (s series) spread(unit string) string {
	if slices.Min(s) == slices.Max(s) {
		return s.in(unit)
	}
	return fmt.Sprintf("%s (%s to %s)", s.in(unit), number(slices.Min(s)), number(slices.Max(s)))
}

// number keeps three digits, or all of a whole part that has more.
func number(value float64) string {
	if math.Abs(value) >= 100 || value == math.Trunc(value) {
		return count(int(math.Round(value)))
	}
	decimals := 2 - int(math.Floor(math.Log10(math.Abs(value))))
	return strconv.FormatFloat(value, 'f', min(decimals, 3), 64)
}

func count(n int) string {
	if -1000 < n && n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", count(n/1000), max(n, -n)%1000)
}
