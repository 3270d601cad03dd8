package audit

import (
	"bytes"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/trace"
)

// frames returns a journal's header, and then a frame for each payload.
func frames(payloads ...payload) [][]byte {
	all := [][]byte{[]byte(journalHeader)}
	for n, p := range payloads {
		frame := append(make([]byte, frameHeader), p...)
		finishFrame(frame, uint32(n))
		all = append(all, frame)
	}
	return all
}

func threeFrames() [][]byte {
	return frames(encode(nil, &entry{Record: *call(0)}), encode(nil, &entry{Record: *call(1)}), encode(nil, &entry{Record: *call(2)}))
}

func parseJournal(data []byte) (records []*trace.Record, err error) {
	err = readJournal(bytes.NewReader(data), int64(len(data)), func(p payload, _ bool) error {
		records = append(records, &must(p.decode()).Record)
		return nil
	})
	return records, err
}

func TestAJournalCutAnywhereKeepsItsWholeRecords(t *testing.T) {
	parts := threeFrames()
	whole := slices.Concat(parts...)
	for size := range len(whole) + 1 {
		count := 0
		for count < 3 && len(slices.Concat(parts[:count+2]...)) <= size {
			count++
		}
		wantRecords(t, must(parseJournal(whole[:size])), calls(0, count))
	}
	// A power cut can leave the file longer than what reached it.
	wantRecords(t, must(parseJournal(append(whole, make([]byte, 4096)...))), calls(0, 3))
}

func TestDamageInsideAJournalIsFoundAndTheRestIsKept(t *testing.T) {
	parts := threeFrames()
	damaged := func(name string, data []byte, want ...*trace.Record) {
		got, err := parseJournal(data)
		if _, ok := errors.AsType[*damageError](err); !ok {
			t.Fatalf("%s: got %v, want damage", name, err)
		}
		wantRecords(t, got, want)
	}
	for at := range parts[2] {
		edited := bytes.Clone(parts[2])
		edited[at] ^= 0x40
		damaged("edited", slices.Concat(parts[0], parts[1], edited, parts[3]), call(0), call(2))
	}
	damaged("last edited", bytes.Replace(slices.Concat(parts...), []byte(`"amount":2`), []byte(`"amount":9`), 1), call(0), call(1))
	damaged("removed", slices.Concat(parts[0], parts[1], parts[3]), call(0), call(2))
	damaged("swapped", slices.Concat(parts[0], parts[2], parts[1], parts[3]), call(1), call(0), call(2))
	damaged("header", slices.Concat([]byte("x"), parts[0], parts[1]), call(0))
}

func TestADamagedJournalIsNamedAndKeptAsEvidence(t *testing.T) {
	dir := t.TempDir()
	l := openLog(t, Options{Dir: dir}, noUpkeep)
	record(l, calls(0, 3)...)
	crash(l)
	path := journalsIn(dir)[0]
	check(os.WriteFile(path, bytes.Replace(must(os.ReadFile(path)), []byte(`"amount":1`), []byte(`"amount":9`), 1), fileMode))
	if _, err := tryRead(dir); err == nil || !strings.Contains(err.Error(), path) {
		t.Errorf("reading gave %v", err)
	}
	wantProblem(t, verify("", dir), "was changed")
	run(t, dir, call(3))
	wantRecords(t, readAll(dir), []*trace.Record{call(0), call(2), call(3)})
	wantProblem(t, verify("", dir), "found damaged")
}

func FuzzJournal(f *testing.F) {
	f.Add(slices.Concat(threeFrames()...))
	for _, r := range frozenRecords() {
		f.Add([]byte(encode(nil, &entry{*r, true})))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		// As a payload too, since a fuzzer would never get past the checksum.
		for _, journal := range [][]byte{data, slices.Concat(frames(data)...)} {
			var w *tableWriter
			_ = readJournal(bytes.NewReader(journal), int64(len(journal)), func(p payload, _ bool) error {
				if _, err := p.decode(); err != nil {
					t.Fatalf("a row was read that cannot be decoded: %v", err)
				}
				if w == nil {
					w = newTableWriter(io.Discard)
				}
				check(w.add(p))
				return nil
			})
			if w != nil {
				check(errors.Join(w.flushBatch(), w.out.Close()))
			}
		}
	})
}
