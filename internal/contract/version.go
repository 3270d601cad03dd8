package contract

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/source"
)

// Version is a contract's version.
type Version struct{ Major, Minor, Patch int64 }

func (v Version) String() string {
	return strconv.FormatInt(v.Major, 10) + "." + strconv.FormatInt(v.Minor, 10) + "." + strconv.FormatInt(v.Patch, 10)
}

// Compare orders versions.
func (v Version) Compare(other Version) int {
	return cmp.Or(cmp.Compare(v.Major, other.Major), cmp.Compare(v.Minor, other.Minor), cmp.Compare(v.Patch, other.Patch))
}

// Pin is a version as it is written, which may leave parts out: 3 stands for
// every 3.x.y. The zero Pin stands for every version.
type Pin struct {
	Version Version
	Parts   int
}

// ParsePin reads 2, v2, 2.1 or 2.1.0.
func ParsePin(text string) (Pin, error) {
	parts := strings.Split(strings.TrimPrefix(strings.ToLower(strings.TrimSpace(text)), "v"), ".")
	var numbers [3]int64
	for i, part := range parts {
		number, err := strconv.ParseUint(part, 10, 63)
		if err != nil || i >= len(numbers) {
			return Pin{}, fmt.Errorf("%.40q is not a version such as 2, 2.1 or 2.1.0", text)
		}
		numbers[i] = int64(number)
	}
	return Pin{Version: Version{numbers[0], numbers[1], numbers[2]}, Parts: len(parts)}, nil
}

// SplitPin reads a tool's name with an optional pin: query_order@3.
func SplitPin(text string) (name string, pin Pin, err error) {
	name, version, pinned := strings.Cut(text, "@")
	if pinned {
		pin, err = ParsePin(version)
	}
	return name, pin, err
}

// Matches reports whether the pin stands for that version.
func (p Pin) Matches(v Version) bool {
	return (p.Parts < 1 || v.Major == p.Version.Major) &&
		(p.Parts < 2 || v.Minor == p.Version.Minor) &&
		(p.Parts < 3 || v.Patch == p.Version.Patch)
}

func (p Pin) String() string {
	return strings.Join(strings.Split(p.Version.String(), ".")[:p.Parts], ".")
}

// ReadPin reads a version from a file.
func ReadPin(r *source.Reader, n *source.Node) Pin {
	if n.Absent() {
		return Pin{}
	}
	pin, err := ParsePin(r.String(n))
	if err != nil {
		r.Fail(n.Pos, "invalid-value", err.Error(), "write up to three numbers with dots between them")
	}
	return pin
}
