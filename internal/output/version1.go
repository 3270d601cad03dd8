package output

import "strings"

// MaskedInVersion1 reports whether text in a version 1 record or fact may hold a mask,
// since that format does not say where its masks are. Only its migration may call this.
func MaskedInVersion1(text string) bool { return strings.Contains(text, Mask) }
