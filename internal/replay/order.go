package replay

import (
	"cmp"
	"runtime"
	"slices"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/parallel"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// sharing says which sessions can change each other's verdicts.
type sharing int

const (
	shareNothing sharing = iota
	shareUser
	shareTenant
	shareAll
)

func sharingOf(ws *workspace.Workspace) (widest sharing) {
	if ws == nil {
		return widest
	}
	for _, total := range ws.Totals {
		widest = max(widest, sharingOfScope(total.Scope))
	}
	for _, labels := range ws.Labels {
		for _, label := range labels {
			widest = max(widest, sharingOfScope(label.Scope))
		}
	}
	for _, agent := range ws.Settings.Agents {
		if agent.Budget.MonthlyTokens > 0 {
			widest = max(widest, shareUser)
		}
	}
	return widest
}

func sharingOfScope(scope string) sharing {
	return map[string]sharing{contract.PerUser: shareUser, contract.PerTenant: shareTenant, contract.Global: shareAll}[scope]
}

func (s sharing) groupOf(e *entry) uint64 {
	return [...]uint64{e.session[0], uint64(e.user), uint64(e.tenant), 0}[s]
}

// lanes divides the entries into lists that can be replayed side by side.
// Sessions that share something are in one lane, and their calls in the order of time.
func (p *pass) lanes(entries []entry) [][]entry {
	shared := max(sharingOf(p.ws), sharingOf(p.base))
	if slices.ContainsFunc(entries, func(e entry) bool { return e.hasRequest }) {
		shared = max(shared, shareUser)
	}
	sessions := bySession(entries)
	if shared == shareNothing {
		sessions = slices.DeleteFunc(sessions, func(session []entry) bool {
			return !slices.ContainsFunc(session, func(e entry) bool { return e.wanted })
		})
	}
	switch {
	// Evidence is stored in time order, so every lane has to read all of it. Few lanes are therefore cheaper.
	case p.evidence != nil:
		return inTimeOrder(sessions, shared, runtime.GOMAXPROCS(0))
	case shared == shareNothing:
		return sessions
	}
	return inTimeOrder(sessions, shared, len(sessions)) // A lane for each group takes the least memory.
}

// bySession sorts the entries in place and splits them by session. Each session's entries are in the order in
// which its calls were decided.
func bySession(entries []entry) (sessions [][]entry) {
	first := map[[2]uint64]uint64{}
	for i := range entries {
		e := &entries[i]
		if _, seen := first[e.session]; !seen {
			first[e.session] = uint64(i)
		}
		e.session = [2]uint64{first[e.session]} // Sessions then sort by their first lines.
	}
	slices.SortFunc(entries, func(a, b entry) int {
		return cmp.Or(cmp.Compare(a.session[0], b.session[0]), cmp.Compare(a.line, b.line))
	})
	for len(entries) > 0 {
		length := 1
		for length < len(entries) && entries[length].session == entries[0].session {
			length++
		}
		session := inOrder(entries[:length])
		background := !slices.ContainsFunc(session, func(e entry) bool { return e.decided })
		readLater := false
		for i := length - 1; i >= 0; i-- {
			e := &session[i]
			e.background, e.last, e.keepFacts = background, i == length-1, readLater
			readLater = readLater || e.readsFacts
		}
		sessions, entries = append(sessions, session), entries[length:]
	}
	return sessions
}

// inOrder sorts a session by seq, because a record is written when its call ends, not when it is decided. A record
// without a seq stays after the line before it.
func inOrder(session []entry) []entry {
	if !slices.ContainsFunc(session, func(e entry) bool { return e.seq != 0 }) {
		return session
	}
	for i := 1; i < len(session); i++ {
		if session[i].seq == 0 {
			session[i].sessionOrder = session[i-1].sessionOrder
		}
	}
	slices.SortStableFunc(session, func(a, b entry) int {
		return cmp.Or(cmp.Compare(a.epoch, b.epoch), cmp.Compare(a.seq, b.seq), cmp.Compare(a.timestamp, b.timestamp))
	})
	return session
}

// inTimeOrder spreads the sessions over a limited number of lanes, and merges the sessions of each lane by time. A
// session keeps its own order, even if the clocks of its gateways disagreed.
func inTimeOrder(sessions [][]entry, shared sharing, most int) [][]entry {
	type turn struct {
		order      int64
		file, line int32
		entry      *entry
		position   int32
	}
	var lanes [][][]entry
	laneOf := map[uint64]int{}
	for _, session := range sessions {
		group := shared.groupOf(&session[0])
		lane, dealt := laneOf[group]
		if !dealt {
			lane = len(laneOf) % most
			laneOf[group] = lane
		}
		if lane == len(lanes) {
			lanes = append(lanes, nil)
		}
		lanes[lane] = append(lanes[lane], session)
	}
	ordered := make([][]entry, len(lanes))
	parallel.Each(len(lanes), func(i int) {
		var turns []turn
		for _, session := range lanes[i] {
			var at turn
			for j := range session {
				e := &session[j]
				at = turn{max(at.order, e.order), e.file, max(at.line, e.line), e, int32(j)}
				turns = append(turns, at)
			}
		}
		slices.SortFunc(turns, func(a, b turn) int {
			if a.order != b.order {
				return cmp.Compare(a.order, b.order)
			}
			return cmp.Or(cmp.Compare(a.file, b.file), cmp.Compare(a.line, b.line), cmp.Compare(a.position, b.position))
		})
		ordered[i] = make([]entry, len(turns))
		for j, at := range turns {
			ordered[i][j] = *at.entry
		}
	})
	return ordered
}

// markIsolatedFiles marks the files whose calls must not be added to the totals of other files. Those are the files
// that have calls without a time, and the files that repeat calls of an earlier file, as two exports of one log do.
func (p *pass) markIsolatedFiles(entries []entry) {
	if len(p.inputs) == 1 {
		return
	}
	fileOf := map[[3]int64]int32{}
	for _, e := range entries {
		call := [3]int64{e.order, int64(e.user), e.seq}
		if earlier, seen := fileOf[call]; e.timestamp == 0 || seen && earlier != e.file {
			p.inputs[e.file].isolated = true
		}
		fileOf[call] = e.file
	}
}
