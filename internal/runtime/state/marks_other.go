//go:build !unix

package state

// mapMarks gives marks that vouch for nothing, so every Load asks SQLite.
func mapMarks(string) (*marks, error) { return new(marks), nil }
