package journal

import (
	"bytes"
	"errors"
	"slices"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/audit/table"
	"github.com/dogwood-cli/dogwood/internal/trace"
)

type memoryFile struct {
	File
	writes [][]byte
}

func (f *memoryFile) Write(data []byte) (int, error) {
	f.writes = append(f.writes, bytes.Clone(data))
	return len(data), nil
}

// threeFrames returns a journal's first line, and then the frames of the calls 0, 1 and 2.
func threeFrames() [][]byte {
	var file memoryFile
	w, _ := Start(&file)
	for _, id := range "012" {
		record := trace.Record{CallID: string(id), Parameters: []byte(`{"amount":` + string(id) + `}`)}
		_ = w.Append(table.Encode(make([]byte, FrameHeader), &table.Entry{Record: record}))
	}
	return file.writes
}

func callsIn(data []byte) (ids string, err error) {
	err = Read(bytes.NewReader(data), int64(len(data)), func(row table.Row, _ bool) error {
		e, err := row.Decode()
		if err != nil {
			panic(err)
		}
		ids += e.CallID
		return nil
	})
	return ids, err
}

func TestAJournalCutAnywhereKeepsItsWholeRecords(t *testing.T) {
	parts := threeFrames()
	whole := slices.Concat(parts...)
	for size := range len(whole) + 1 {
		count := 0
		for count < 3 && len(slices.Concat(parts[:count+2]...)) <= size {
			count++
		}
		if got, err := callsIn(whole[:size]); got != "012"[:count] || err != nil {
			t.Fatalf("cut at %d: got %q, %v", size, got, err)
		}
	}
	// A power cut can leave the file longer than what reached it.
	if got, err := callsIn(append(whole, make([]byte, 4096)...)); got != "012" || err != nil {
		t.Errorf("with zeros at the end: got %q, %v", got, err)
	}
}

func TestDamageInsideAJournalIsFoundAndTheRestIsKept(t *testing.T) {
	parts := threeFrames()
	damaged := func(name string, data []byte, want string) {
		got, err := callsIn(data)
		if _, ok := errors.AsType[*DamageError](err); !ok || got != want {
			t.Fatalf("%s: got %q and %v, want %q and damage", name, got, err, want)
		}
	}
	for at := range parts[2] {
		edited := bytes.Clone(parts[2])
		edited[at] ^= 0x40
		damaged("edited", slices.Concat(parts[0], parts[1], edited, parts[3]), "02")
	}
	damaged("last edited", bytes.Replace(slices.Concat(parts...), []byte(`"amount":2`), []byte(`"amount":9`), 1), "01")
	damaged("removed", slices.Concat(parts[0], parts[1], parts[3]), "02")
	damaged("swapped", slices.Concat(parts[0], parts[2], parts[1], parts[3]), "102")
	damaged("header", slices.Concat([]byte("x"), parts[0], parts[1]), "0")
}

func FuzzJournal(f *testing.F) {
	f.Add(slices.Concat(threeFrames()...))
	f.Fuzz(func(_ *testing.T, data []byte) { _, _ = callsIn(data) })
}
