package audit

import (
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/trace"
)

// runBriefly is the two processes of one call.
func runBriefly(t *testing.T, options Options, r *trace.Record) {
	before, after := OpenBrief(options), OpenBrief(options)
	check(before.Started(unknown(new(*r))))
	check(before.Close())
	check(after.Record(t.Context(), r))
	check(after.Close())
}

func TestThousandsOfBriefWritersLeaveAFewFilesInOneChain(t *testing.T) {
	options, want := Options{Dir: t.TempDir()}, calls(0, 1000)
	var writers sync.WaitGroup
	for share := range slices.Chunk(want, 250) {
		writers.Go(func() {
			for _, r := range share {
				r.Parameters = jsonvalue.Quote(strings.Repeat("x", 1500))
				runBriefly(t, options, r)
			}
		})
	}
	writers.Wait()
	if tables, journals := tablesIn(options.Dir), journalsIn(options.Dir); len(tables) != 1 || len(journals) != 1 {
		t.Errorf("the log is %v and %v", tables, journals)
	}
	// The first writer of the next day seals the last journal of this one.
	next := call(1000)
	next.Timestamp += dayMillis
	runBriefly(t, options, next)
	if journals := journalsIn(options.Dir); len(journals) != 1 || !strings.Contains(journals[0], "2026-02-01") {
		t.Errorf("the journals are %v", journals)
	}
	wantSound(t, options.Dir)
	got := readAll(options.Dir)
	slices.SortFunc(got, func(a, b *trace.Record) int { return int(a.Timestamp - b.Timestamp) })
	wantRecords(t, got, append(want, next))
}

func TestBriefWritersAndGatewaysTakeOverEachOthersChains(t *testing.T) {
	options := withEvidence(t, Options{})
	runBriefly(t, options, answered(0, "before"))
	gateway := openLog(t, options, func(t *tuning) { t.upkeepEvery = time.Millisecond })
	for n := 1; n < 11; n += 2 {
		record(gateway, answered(n, "gateway"))
		runBriefly(t, options, answered(n+1, "beside"))
	}
	check(gateway.Close())
	runBriefly(t, options, answered(11, "after"))
	wantSound(t, options.Dir)
	if found, warnings := results(t, options.Dir); len(found) != 12 || slices.Contains(found, "lost") {
		t.Errorf("the results are %v: %s", found, warnings)
	}
}

func TestABriefWriterContinuesNoJournalThatACrashLeft(t *testing.T) {
	for name, crash := range map[string]func(dir string){
		"half a record": func(dir string) {
			journal := journalsIn(dir)[0]
			check(os.WriteFile(journal, append(must(os.ReadFile(journal)), 0xFF, 1, 2), fileMode))
		},
		"sealed and not noted": func(dir string) {
			journal := journalsIn(dir)[0]
			chain := folder(dir).Name(stateKey(must(takeInventory(t.Context(), folder(dir))).chains[0].id))
			records, state := must(os.ReadFile(journal)), must(os.ReadFile(chain))
			run(t, dir)
			check(os.WriteFile(journal, records, fileMode))
			check(os.WriteFile(chain, state, fileMode))
		},
	} {
		t.Run(name, func(t *testing.T) {
			options := Options{Dir: t.TempDir()}
			runBriefly(t, options, call(0))
			crash(options.Dir)
			runBriefly(t, options, call(1))
			wantSound(t, options.Dir)
			wantRecords(t, readAll(options.Dir), calls(0, 2))
		})
	}
}
