package table

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/trace"
)

// Row is a record encoded as bytes. For each value that is present, in the schema's order, it holds
// the number of the value's leaf and then the value. The journal stores rows, and the chain hashes
// them. Rows map one to one to Parquet values, so sealing, merging and verifying never build a Record.
type Row []byte

var errMalformed = errors.New("a record is malformed")

// Encode appends an entry's row.
func Encode(p Row, e *Entry) Row {
	for i := range columns {
		id := firstLeaf[i]
		switch field := columns[i].field(e).(type) {
		case *string:
			if *field != "" {
				p = p.text(id, *field)
			}
		case *jsonvalue.Raw:
			if len(*field) > 0 && utf8.Valid(*field) {
				p = p.bytes(id, *field)
			} else if len(*field) > 0 {
				p = p.text(id, string(*field))
			}
		case *int:
			p = p.nonZero(id, int64(*field))
		case *int64:
			p = p.nonZero(id, *field)
		case *trace.Millis:
			p = p.nonZero(id, int64(*field))
		case *float64:
			if *field != 0 {
				p = p.value(int(id), parquet.DoubleValue(*field))
			}
		case *bool:
			if *field {
				p = p.value(int(id), parquet.BooleanValue(true))
			}
		case **bool:
			if *field != nil {
				p = p.value(int(id), parquet.BooleanValue(**field))
			}
		case *[]string:
			for _, item := range *field {
				p = p.text(id, item)
			}
		case *map[string]string:
			if len(*field) > 0 {
				p = p.tags(id, *field)
			}
		case **trace.BudgetUsed:
			if *field != nil {
				for member, value := range budgetValues(*field) {
					p = p.integer(id+byte(member), *value)
				}
			}
		}
	}
	return p
}

// text appends a string. It replaces invalid UTF-8, which would make query engines refuse the whole file.
func (p Row) text(id byte, text string) Row {
	if !utf8.ValidString(text) {
		text = strings.ToValidUTF8(text, "\uFFFD")
	}
	return append(binary.AppendUvarint(append(p, id), uint64(len(text))), text...)
}

func (p Row) tags(id byte, tags map[string]string) Row {
	// Replacing invalid UTF-8 can make two keys equal, and a Parquet map's keys must be unique.
	valid := make(map[string]string, len(tags))
	for key, value := range tags {
		valid[strings.ToValidUTF8(key, "\uFFFD")] = value
	}
	keys := jsonvalue.Keys(valid)
	for _, key := range keys {
		p = p.text(id, key)
	}
	for _, key := range keys {
		p = p.text(id+1, valid[key])
	}
	return p
}

func (p Row) bytes(id byte, data []byte) Row {
	return append(binary.AppendUvarint(append(p, id), uint64(len(data))), data...)
}

func (p Row) integer(id byte, n int64) Row { return binary.AppendVarint(append(p, id), n) }

func (p Row) nonZero(id byte, n int64) Row {
	if n == 0 {
		return p
	}
	return p.integer(id, n)
}

// value appends a Parquet value of a leaf's kind.
func (p Row) value(id int, v parquet.Value) Row {
	switch leaves[id].kind {
	case parquet.ByteArray:
		return p.bytes(byte(id), v.ByteArray())
	case parquet.Double:
		return binary.LittleEndian.AppendUint64(append(p, byte(id)), math.Float64bits(v.Double()))
	case parquet.Boolean:
		return append(p, byte(id), v.Byte())
	default:
		return p.integer(byte(id), v.Int64())
	}
}

// next splits off the first value of a non-empty row. A text value shares memory with the row.
// The id is negative if the row is malformed.
func (p Row) next() (id int, v parquet.Value, rest Row) {
	id, p = int(p[0]), p[1:]
	if id >= len(leaves) {
		return -1, v, nil
	}
	switch leaves[id].kind {
	case parquet.ByteArray:
		if size, n := binary.Uvarint(p); n > 0 && size <= uint64(len(p)-n) {
			return id, parquet.ByteArrayValue(p[n : n+int(size)]), p[n+int(size):]
		}
	case parquet.Double:
		if len(p) >= 8 {
			return id, parquet.DoubleValue(math.Float64frombits(binary.LittleEndian.Uint64(p))), p[8:]
		}
	case parquet.Boolean:
		if len(p) >= 1 {
			return id, parquet.BooleanValue(p[0] != 0), p[1:]
		}
	default:
		if value, n := binary.Varint(p); n > 0 {
			return id, parquet.Int64Value(value), p[n:]
		}
	}
	return -1, v, nil
}

// Inspect checks that a row is well formed, and returns its call id and whether it is an intent.
func (p Row) Inspect() (callID []byte, intent bool, err error) {
	previous := -1
	// Every leaf of a map or struct holds as many values as its first.
	count, want := 0, 0
	complete := func(next int) bool {
		if previous < 0 {
			return next == len(leaves) || leaves[next].member == 0
		}
		if leaves[previous].member == 0 {
			want = count
		}
		if previous+1 < len(leaves) && leaves[previous+1].member > 0 {
			return count == want && next == previous+1
		}
		return count == want && (next == len(leaves) || leaves[next].member == 0)
	}
	for len(p) > 0 {
		id, v, rest := p.next()
		if id < 0 || id < previous || id == previous && !leaves[id].repeated {
			return nil, false, errMalformed
		}
		if id != previous {
			if !complete(id) {
				return nil, false, errMalformed
			}
			count = 0
		}
		switch id {
		case CallID:
			callID = v.ByteArray()
		case intentLeaf:
			intent = v.Boolean()
		}
		count++
		previous, p = id, rest
	}
	if !complete(len(leaves)) {
		return nil, false, errMalformed
	}
	return callID, intent, nil
}

// Keys are the values by which rows are selected. They share memory with the row.
type Keys struct {
	Trace, Session, Call []byte
	User, Tenant         []byte
	At                   trace.Millis
}

// Keys reads only the start of the row.
func (p Row) Keys() (k Keys) {
	for len(p) > 0 && int(p[0]) <= TenantID {
		id, v, rest := p.next()
		switch p = rest; id {
		case TraceID:
			k.Trace, k.Session = v.ByteArray(), v.ByteArray()
		case SessionID:
			k.Session = v.ByteArray()
		case CallID:
			k.Call = v.ByteArray()
		case UserID:
			k.User = v.ByteArray()
		case TenantID:
			k.Tenant = v.ByteArray()
		case timeLeaf:
			k.At = trace.Millis(v.Int64())
		}
	}
	return k
}

// Decode returns an entry that shares no memory with the row.
func (p Row) Decode() (*Entry, error) {
	e := &Entry{}
	var names []string
	for len(p) > 0 {
		id, v, rest := p.next()
		if id < 0 {
			return nil, errMalformed
		}
		p = rest
		switch field := columns[leaves[id].column].field(e).(type) {
		case *string:
			*field = string(v.ByteArray())
		case *jsonvalue.Raw:
			*field = bytes.Clone(v.ByteArray())
		case *int:
			*field = int(v.Int64())
		case *int64:
			*field = v.Int64()
		case *trace.Millis:
			*field = trace.Millis(v.Int64())
		case *float64:
			*field = v.Double()
		case *bool:
			*field = v.Boolean()
		case **bool:
			*field = new(v.Boolean())
		case *[]string:
			*field = append(*field, string(v.ByteArray()))
		case *map[string]string:
			if leaves[id].member == 0 {
				names = append(names, string(v.ByteArray()))
				continue
			}
			if len(names) == 0 {
				return nil, errMalformed
			}
			if *field == nil {
				*field = make(map[string]string, len(names))
			}
			(*field)[names[0]], names = string(v.ByteArray()), names[1:]
		case **trace.BudgetUsed:
			if *field == nil {
				*field = &trace.BudgetUsed{}
			}
			*budgetValues(*field)[leaves[id].member] = v.Int64()
		}
	}
	return e, nil
}
