package output

import "github.com/dogwood-cli/dogwood/internal/jsonvalue"

// MaskedInVersion1 returns the places in a record or fact of format 1 that may hold a
// mask, since that format does not say where its masks are. Only its migration may call this.
func MaskedInVersion1(value any) jsonvalue.Places { return jsonvalue.Spelling(value, Mask) }
