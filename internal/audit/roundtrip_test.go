package audit

import (
	"os"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/testenv"
	"github.com/dogwood-cli/dogwood/internal/trace"
)

// anyRecord leaves each field absent or gives it any value of its type.
var anyRecord = rapid.Custom(func(t *rapid.T) *trace.Record {
	var e trace.Record
	for c, value := range reflect.ValueOf(&e).Elem().Fields() {
		if c.Tag.Get("json") == "-" || rapid.Bool().Draw(t, "absent") {
			continue
		}
		switch field := value.Addr().Interface().(type) {
		case *string:
			*field = rapid.String().Draw(t, c.Name)
		case *jsonvalue.Raw:
			*field = jsonvalue.Raw(rapid.SampledFrom([]string{`null`, `{}`, `""`, `{"b": 1.10, "a":12345678901234567890}`}).Draw(t, c.Name))
		case *int:
			*field = rapid.Int().Draw(t, c.Name)
		case *int64:
			*field = rapid.Int64().Draw(t, c.Name)
		case *trace.Millis:
			*field = trace.At(noon) + trace.Millis(rapid.IntRange(0, 1e6).Draw(t, c.Name))
		case *float64:
			*field = rapid.Float64().Draw(t, c.Name)
		case *bool:
			*field = true
		case **bool:
			*field = new(rapid.Bool().Draw(t, c.Name))
		case *[]string:
			*field = rapid.SliceOfN(rapid.String(), 1, 4).Draw(t, c.Name)
		case *map[string]string:
			*field = rapid.MapOfN(rapid.String(), rapid.String(), 1, 4).Draw(t, c.Name)
		case **trace.BudgetUsed:
			*field = new(rapid.Make[trace.BudgetUsed]().Draw(t, c.Name))
		}
	}
	if e.Timestamp == 0 {
		e.Timestamp = trace.At(noon)
	}
	return &e
})

func TestARecordComesBackAsItWasWritten(t *testing.T) {
	testenv.Seed(t, 15)
	root := t.TempDir()
	rapid.Check(t, func(rt *rapid.T) {
		records := rapid.SliceOfN(anyRecord, 2, 20).Draw(rt, "records")
		dir := must(os.MkdirTemp(root, ""))
		run(t, dir, records[0])
		l := openLog(t, Options{Dir: dir}, noUpkeep)
		record(l, records[1:]...)
		wantRecords(rt, readAll(dir), records)
		head := wantSound(t, dir)

		check(l.Close())
		wantRecords(rt, readAll(dir), records)
		must(Compact(t.Context(), []string{dir}, Options{}))
		wantRecords(rt, readAll(dir), records)
		if after := wantSound(t, dir); after != head || len(tablesIn(dir)) != 1 {
			rt.Fatalf("head %s became %s, in %v", head, after, tablesIn(dir))
		}
	})
}

func TestEmptyValuesStayApartFromAbsentOnes(t *testing.T) {
	dir := t.TempDir()
	records := []*trace.Record{
		{},
		{NeedsConfirmation: new(false), BudgetUsed: &trace.BudgetUsed{}, Roles: []string{""}, ContextTags: map[string]string{"": ""}},
		{NeedsConfirmation: new(true), Result: jsonvalue.Raw(`"` + strings.Repeat("x", trace.MaxLine) + `"`)},
	}
	run(t, dir, records...)
	wantRecords(t, readAll(dir), records)
	wantSound(t, dir)
}

func TestInvalidUTF8IsReplaced(t *testing.T) {
	dir := t.TempDir()
	run(t, dir, &trace.Record{UserID: "a\xffb", Result: jsonvalue.Raw("\"\xff\""), ContextTags: map[string]string{"\xfe": "1", "\xff": "1"}})
	wantRecords(t, readAll(dir), []*trace.Record{{UserID: "a\uFFFDb", Result: jsonvalue.Raw("\"\uFFFD\""), ContextTags: map[string]string{"\uFFFD": "1"}}})
}
