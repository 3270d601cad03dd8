package table

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/trace"
)

func TestEveryFieldOfTheRecordHasItsColumn(t *testing.T) {
	var e Entry
	fields := reflect.ValueOf(&e.Record).Elem()
	for field, value := range fields.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		i := slices.IndexFunc(columns, func(c column) bool { return c.name == name })
		if name != "-" && (i < 0 || reflect.ValueOf(columns[i].field(&e)).Pointer() != value.Addr().Pointer()) {
			t.Errorf("Record.%s is not stored in a column %s: add one at the end of columns", field.Name, name)
		}
	}
	var budget trace.BudgetUsed
	members := reflect.ValueOf(&budget).Elem()
	for field, value := range members.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if i := slices.Index(BudgetFields[:], name); i < 0 || budgetValues(&budget)[i] != value.Addr().Interface() {
			t.Errorf("BudgetUsed.%s is not stored", field.Name)
		}
	}
}

func TestABloomFilterTellsWhetherAGroupHoldsAnID(t *testing.T) {
	path := filepath.Join(t.TempDir(), "rows.parquet")
	err := Write(path, func(add func(Row) error) (_ *Footer, err error) {
		for n := range 1000 {
			err = errors.Join(err, add(Encode(nil, &Entry{Record: trace.Record{TraceID: fmt.Sprint("t", n)}})))
		}
		return &Footer{}, err
	})
	data, _ := os.ReadFile(path)
	file, opened := Open(bytes.NewReader(data), int64(len(data)))
	if err != nil || opened != nil {
		t.Fatal(err, opened)
	}
	for id, want := range map[string]bool{"t77": true, "t77x": false} {
		if may, err := file.Groups[0].mayHold(TraceID, []string{id}); may != want || err != nil {
			t.Errorf("%s: got %t, %v", id, may, err)
		}
	}
}

func FuzzRow(f *testing.F) {
	record := trace.Record{CallID: "c", Cost: 1, Roles: []string{"a"}, ContextTags: map[string]string{"k": "v"}, BudgetUsed: &trace.BudgetUsed{}}
	f.Add([]byte(Encode(nil, &Entry{record, true})))
	f.Fuzz(func(t *testing.T, data []byte) {
		if _, _, err := Row(data).Inspect(); err != nil {
			return
		}
		_, err := Row(data).Decode()
		w := newWriter(io.Discard)
		if err := errors.Join(err, w.add(data), w.flushBatch(), w.out.Close()); err != nil {
			t.Fatalf("a whole row cannot be decoded or sealed: %v", err)
		}
	})
}
