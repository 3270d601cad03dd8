package runtime

import (
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/maypok86/otter/v2"

	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/runtime/session"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

func sessionKey(caller decide.Caller, id string) string {
	return caller.Key("session", caller.Session(id))
}

func pageKey(id int64) string { return "page:" + strconv.FormatInt(id, 36) }

// session decodes the snapshot's first entry.
func (s *snapshot) session(ws *workspace.Workspace, caller decide.Caller) session.State {
	decoded, err := session.Decode(s.entry(s.keys[0]).Value, s, s.engine.now())
	s.fail(err)
	return session.State{Session: decoded, Workspace: ws, Caller: caller, Wide: s}
}

// touchEvery is how many times in its time-to-live a session that is in use but unchanged is written again, to keep it from expiring.
const touchEvery = 10

// putSession writes a changed session, and returns the change's stamp.
func (s *snapshot) putSession(state session.State) session.Stamp {
	now, ttl := s.engine.now(), state.Workspace.Settings.State.SessionTTL
	stamp := state.StampChange(now)
	ttl = s.engine.lifetime(ttl+ttl/touchEvery, state.Held)
	stored := state.Encode(now, ttl)
	s.put(s.keys[0], stored.Session, ttl)
	for _, id := range stored.Removed {
		s.put(pageKey(id), nil, 0)
	}
	for id, page := range stored.Added {
		text := session.Marshal(page)
		s.change.Writes = append(s.change.Writes, Put{Key: pageKey(id), Version: id, Value: text, TTL: 2*ttl + ttl/touchEvery})
		s.engine.pages().Set(id, cachedPage{page, len(text)})
	}
	return stamp
}

// cachedPage is a sealed page, which never changes and so can be kept in memory.
type cachedPage struct {
	page session.Page
	size int
}

func newPageCache() *otter.Cache[int64, cachedPage] {
	const bytes = 32 << 20
	return otter.Must(&otter.Options[int64, cachedPage]{MaximumWeight: bytes, Weigher: func(_ int64, p cachedPage) uint32 { return uint32(p.size) }})
}

// Page implements session.Pages.
func (s *snapshot) Page(id int64) session.Page {
	if cached, ok := s.engine.pages().GetIfPresent(id); ok {
		return cached.page
	}
	text := s.entry(pageKey(id)).Value
	page := s.Decode(text) // A missing page counts as a damaged entry.
	if page != nil {
		s.engine.pages().Set(id, cachedPage{page, len(text)})
	}
	return page
}

// Decode implements session.Pages.
func (s *snapshot) Decode(stored []byte) (page session.Page) {
	if err := json.Unmarshal(stored, &page); err != nil {
		s.fail(err)
		return nil
	}
	return page
}

// Ledger implements session.Ledgers.
func (s *snapshot) Ledger(key string) (ledger session.Ledger) {
	s.read(key, &ledger)
	return ledger
}

// PutLedger keeps a total for as long as its window, or for ever if it has none.
func (s *snapshot) PutLedger(key string, ledger session.Ledger, window time.Duration) {
	if window > 0 {
		window += time.Minute // The extra minute allows for gateways whose clocks differ.
	}
	s.put(key, session.Marshal(ledger), s.engine.lifetime(window, 0))
}
