package audit

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dogwood-cli/dogwood/internal/audit/table"
	"github.com/dogwood-cli/dogwood/internal/trace"
)

func wantProblem(t *testing.T, v *Verdict, text string) {
	t.Helper()
	if v.OK || !strings.Contains(fmt.Sprint(v.Problems), text) {
		t.Errorf("want a problem with %q, got %+v", text, v.Problems)
	}
}

// rewrite changes the rows of a sealed file and keeps its footer. With rehash it
// also makes the footer fit, as someone who knows the format would.
func rewrite(path string, rehash bool, change func([]table.Row) []table.Row) {
	day := filepath.Dir(path)
	p := &part{key: filepath.Base(day) + "/" + filepath.Base(path), size: must(os.Stat(path)).Size(), store: folder(filepath.Dir(day))}
	var rows []table.Row
	foot := must(checkPart(context.Background(), p, func(row table.Row, _ table.Link) error {
		rows = append(rows, bytes.Clone(row))
		return nil
	}))
	check(table.Write(path, func(add func(table.Row) error) (*table.Footer, error) {
		h := table.Hasher{Link: foot.Before}
		for _, row := range change(rows) {
			check(add(row))
			h.Add(row)
		}
		if rehash {
			foot.After.Rows, foot.After.Hash = h.Rows, h.Hash
		}
		return foot, nil
	}))
}

func editValue(rows []table.Row) []table.Row {
	rows[1] = bytes.Replace(rows[1], []byte("refund"), []byte("lookup"), 1)
	return rows
}

// fiveDays makes a log with two files for each of the last five days.
func fiveDays(t *testing.T) string {
	dir := t.TempDir()
	for n := range 10 {
		records := calls(3*n, 3*n+3)
		for _, r := range records {
			r.Timestamp = trace.At(time.Now().AddDate(0, 0, n/2-4))
		}
		run(t, dir, records...)
	}
	return dir
}

func TestVerifyFindsEachKindOfTampering(t *testing.T) {
	last := func(files []string) string { return files[len(files)-1] }
	tampering := []struct {
		name, want string
		do         func(files []string)
	}{
		{"edited value", "a value was edited", func(f []string) { rewrite(f[1], false, editValue) }},
		{"NULL made empty", "a value was edited", func(f []string) {
			rewrite(f[1], false, func(rows []table.Row) []table.Row {
				const responseLeaf = 48
				rows[0] = append(rows[0], responseLeaf, 0)
				return rows
			})
		}},
		{"removed row", "and now has", func(f []string) { rewrite(f[1], false, func(rows []table.Row) []table.Row { return rows[1:] }) }},
		{"reordered rows", "reordered", func(f []string) {
			rewrite(f[1], false, func(rows []table.Row) []table.Row { slices.Reverse(rows); return rows })
		}},
		{"edited and hashed again", "does not follow", func(f []string) { rewrite(f[1], true, editValue) }},
		{"last file hashed again", "is not the file that", func(f []string) { rewrite(last(f), true, editValue) }},
		{"first file removed", "missing", func(f []string) { check(os.Remove(f[0])) }},
		{"middle file removed", "missing", func(f []string) { check(os.Remove(f[1])) }},
		{"last file removed", "missing", func(f []string) { check(os.Remove(last(f))) }},
		{"chain file removed", "missing", func(f []string) { check(os.RemoveAll(filepath.Join(f[0], "../../chains"))) }},
		{"last file and chain file removed", "missing", func(f []string) {
			check(os.Remove(last(f)))
			check(os.RemoveAll(filepath.Join(f[0], "../../chains")))
		}},
		{"swapped files", "renamed or swapped", func(f []string) {
			first, second := must(os.ReadFile(f[0])), must(os.ReadFile(f[1]))
			check(os.WriteFile(f[0], second, fileMode))
			check(os.WriteFile(f[1], first, fileMode))
		}},
		{"moved to another day", "renamed or swapped", func(f []string) {
			check(os.Rename(f[0], filepath.Join(filepath.Dir(last(f)), filepath.Base(f[0]))))
		}},
		{"copied to another day", "a copy of", func(f []string) {
			check(os.Link(f[0], filepath.Join(filepath.Dir(last(f)), filepath.Base(f[0]))))
		}},
		{"added file", "no file of this name", func(f []string) { check(os.Link(f[0], filepath.Join(filepath.Dir(f[0]), "more.parquet"))) }},
		{"cut file", ".parquet", func(f []string) { check(os.Truncate(f[1], 1000)) }},
	}
	original := fiveDays(t)
	for _, stage := range []struct {
		name      string
		retention time.Duration
		files     int
	}{{"as sealed", -1, 10}, {"after compact", 0, 5}, {"after retention", 60 * time.Hour, 3}} {
		head := wantSound(t, original)
		if stage.retention >= 0 {
			must(Compact(t.Context(), []string{original}, Options{Retention: stage.retention}))
		}
		if v := verify(head, original); !v.OK || v.Head != head || len(tablesIn(original)) != stage.files {
			t.Fatalf("%s: %+v", stage.name, v)
		}
		for _, tamper := range tampering {
			t.Run(stage.name+"/"+tamper.name, func(t *testing.T) {
				dir := t.TempDir()
				check(os.CopyFS(dir, os.DirFS(original)))
				tamper.do(tablesIn(dir))
				wantProblem(t, verify("", dir), tamper.want)
				// Nothing that happens to a log afterwards may hide it.
				_, _ = Compact(t.Context(), []string{dir}, Options{})
				run(t, dir, call(99))
				if verify("", dir).OK {
					t.Error("compact or a new gateway hid it")
				}
			})
		}
	}
}

func TestALostChainFileIsReportedUntilAPersonClearsIt(t *testing.T) {
	dir := t.TempDir()
	run(t, dir, call(0))
	path := must(filepath.Glob(filepath.Join(dir, chainDir, "*.json")))[0]
	check(os.Remove(path))
	run(t, dir, call(1))
	run(t, dir, call(2))
	must(Compact(t.Context(), []string{dir}, Options{}))
	wantProblem(t, verify("", dir), "it was found missing at")
	check(os.WriteFile(path, regexp.MustCompile(`,"lost":"[^"]*"`).ReplaceAll(must(os.ReadFile(path)), nil), fileMode))
	wantSound(t, dir)
	wantRecords(t, readAll(dir), calls(0, 3))
}

func TestAKeptHeadShowsALogThatWasCutShort(t *testing.T) {
	dir, earlier := t.TempDir(), t.TempDir()
	other := openLog(t, Options{Dir: dir}, noUpkeep)
	record(other, call(0))
	run(t, dir, call(1))
	check(os.CopyFS(earlier, os.DirFS(dir)))
	record(other, call(2))
	head := wantSound(t, dir)

	record(other, call(3))
	check(other.Close())
	run(t, dir, call(4))
	must(Compact(t.Context(), []string{dir}, Options{}))
	if v := verify(head, dir); !v.OK || v.Head == head {
		t.Errorf("a log that only grew gave %+v", v)
	}
	wantSound(t, earlier)
	wantProblem(t, verify(head, earlier), "rewritten or cut short")
	wantProblem(t, verify(head, t.TempDir()), "rewritten or cut short")
}

// Every byte either is found by verify or changes no answer.
func TestAFlippedBitIsNeverASilentChange(t *testing.T) {
	dir := t.TempDir()
	run(t, dir, calls(0, 4)...)
	path := tablesIn(dir)[0]
	sound := must(os.ReadFile(path))
	for at := 0; at < len(sound); at += 37 {
		data := bytes.Clone(sound)
		data[at] ^= 1 << (at % 8)
		check(os.WriteFile(path, data, fileMode))
		if !verify("", dir).OK {
			continue
		}
		s := must(OpenSource(t.Context(), []string{dir}, nil))
		wantRecords(t, must(collect(s.Trace(t.Context(), "t1"))), calls(0, 4))
		wantRecords(t, must(collect(s.Within(t.Context(), Window{Since: call(3).Timestamp.Time()}))), calls(0, 4))
		s.Close()
	}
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
