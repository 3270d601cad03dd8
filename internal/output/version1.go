package output

import (
	"slices"
	"strconv"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

// MaskedInVersion1 returns the places in a record or fact of format 1 that may hold a
// mask, since that format does not say where its masks are. Only its migration may call this.
func MaskedInVersion1(value any) (places jsonvalue.Places) {
	within := func(name string, item any) {
		for _, place := range MaskedInVersion1(item) {
			places = append(places, slices.Concat(jsonvalue.Path{name}, place))
		}
	}
	switch value := value.(type) {
	case string:
		if strings.Contains(value, Mask) {
			return jsonvalue.Places{{}}
		}
	case []any:
		for i, item := range value {
			within(strconv.Itoa(i), item)
		}
	case jsonvalue.Object:
		for name, item := range value {
			if strings.Contains(name, Mask) {
				return jsonvalue.Places{{}}
			}
			within(name, item)
		}
	}
	return places
}
