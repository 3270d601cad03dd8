//go:build !unix

package state

// mapMarks returns empty marks on systems without shared memory, so every Load queries SQLite.
func mapMarks(string) (*marks, error) { return new(marks), nil }
