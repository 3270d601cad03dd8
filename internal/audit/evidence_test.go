package audit

import (
	"bytes"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"filippo.io/age"

	"github.com/dogwood-cli/dogwood/internal/audit/evidence"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/trace"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

func withEvidence(t *testing.T, options Options) Options {
	t.Setenv(evidence.IdentityVariable, must(age.GenerateX25519Identity()).String())
	options.Dir, options.Evidence = t.TempDir(), settings.Evidence{On: true, Keep: 100 * 365 * 24 * time.Hour, MaxBytes: 1 << 30}
	return options
}

func answered(n int, result string) *trace.Record {
	r := call(n)
	r.Unsealed = &trace.Evidence{Result: jsonvalue.Quote(result)}
	return r
}

// results gives each call's result from its evidence, or "lost", and then the warnings.
func results(t *testing.T, dir string) (found []string, warnings string) {
	s := must(OpenSource(t.Context(), []string{dir}, nil))
	defer s.Close()
	sealed := must(s.Evidence(t.Context(), ""))
	for _, r := range must(collect(s.Within(t.Context(), Window{}))) {
		if sealed.Open(t.Context(), r) != nil {
			found = append(found, "lost")
		} else if r.Unsealed != nil {
			text, _ := jsonvalue.Unquote(r.Unsealed.Result)
			found = append(found, text)
		}
	}
	return found, fmt.Sprint(sealed.Warnings())
}

func TestEvidenceIsOnlyBesideTheLogAndExpiresWithoutTouchingIt(t *testing.T) {
	options := withEvidence(t, Options{})
	l := openLog(t, options, noUpkeep)
	record(l, answered(0, "the diagnosis"), call(1))
	eventually(t, "the evidence was written", func() bool { return len(must(evidence.List(t.Context(), l.dir))) > 0 })
	crash(l)
	check(filepath.WalkDir(options.Dir, func(path string, _ fs.DirEntry, _ error) error {
		if data, _ := os.ReadFile(path); bytes.Contains(data, []byte("diagnosis")) {
			t.Errorf("%s holds the result", path)
		}
		return nil
	}))
	if found, _ := results(t, options.Dir); fmt.Sprint(found) != "[the diagnosis]" {
		t.Errorf("got %v", found)
	}
	head := wantSound(t, options.Dir)
	options.Evidence.Keep = time.Hour
	done := must(Compact(t.Context(), []string{options.Dir}, options))
	found, warnings := results(t, options.Dir)
	if done.Evidence != 1 || fmt.Sprint(found) != "[lost]" || !strings.Contains(warnings, "1 call was not used, because it has expired") || wantSound(t, options.Dir) != head {
		t.Errorf("compact did %+v, and left %v: %s", done, found, warnings)
	}
}

func TestEvidenceStaysWithinItsSize(t *testing.T) {
	options := withEvidence(t, Options{})
	options.Evidence.MaxBytes = 64 << 10
	l := openLog(t, options, noUpkeep)
	noise := make([]byte, 4<<10)
	for n := range 60 {
		_, _ = rand.Read(noise)
		record(l, answered(n, hex.EncodeToString(noise)))
		l.evidence.Flush()
	}
	var size int64
	for _, f := range must(evidence.List(t.Context(), l.dir)) {
		size += f.Size
	}
	if found, _ := results(t, options.Dir); size > options.Evidence.MaxBytes || found[0] != "lost" || found[59] == "lost" {
		t.Errorf("%d bytes are kept; the oldest is %.8s and the newest %.8s", size, found[0], found[59])
	}
}

func TestTroubleWithEvidenceStopsNoCall(t *testing.T) {
	for cause, spoil := range map[string]func(*Options, *tuning){
		"not a directory": func(o *Options, _ *tuning) { check(os.WriteFile(filepath.Join(o.Dir, "evidence"), nil, fileMode)) },
		"nearly full":     func(_ *Options, t *tuning) { t.freeSpace = func(string) (uint64, bool) { return 1 << 20, true } },
		"recipients":      func(o *Options, _ *tuning) { t.Setenv(evidence.IdentityVariable, filepath.Join(o.Dir, "absent")) },
	} {
		var logged strings.Builder
		options, tuned := withEvidence(t, Options{Logger: slog.New(slog.NewTextHandler(&logged, nil))}), defaultTuning
		spoil(&options, &tuned)
		l := must(open(options, tuned))
		record(l, answered(0, "result"))
		l.evidence.Flush()
		check(errors.Join(l.Ready(), l.Intent(t.Context(), call(1)), l.Close()))
		if wantSound(t, options.Dir); len(readAll(options.Dir)) != 2 || !strings.Contains(logged.String(), cause) {
			t.Errorf("%s: the gateway logged %s", cause, &logged)
		}
		must(Compact(t.Context(), []string{options.Dir}, options))
	}
}
