//go:build !linux && !darwin

package audit

// freeSpace is not known here, so a full disk shows at the first write that fails.
func freeSpace(string) (free uint64, known bool) { return 0, false }
