package upstream

import (
	"strconv"

	"github.com/go-json-experiment/json"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
)

// notified takes a server's notification, on the goroutine that reads its messages.
func (s *session) notified(m *message) {
	switch m.Method {
	case "notifications/tools/list_changed":
		s.changed.Store(true)
	case "notifications/progress":
		var notice struct {
			Token string  `json:"progressToken"`
			Done  float64 `json:"progress"`
			Total float64 `json:"total"`
		}
		if json.Unmarshal(m.Params, &notice) != nil {
			return
		}
		if report, running := s.progress.Load(notice.Token); running {
			report.(decide.Progress)(notice.Done, notice.Total)
		}
	}
}

// followProgress asks for a call's progress in its _meta, if the caller wants it.
// The token is the session's own, since two callers may have chosen the same.
func (s *session) followProgress(meta jsonvalue.Object, report decide.Progress) (stop func()) {
	if report == nil {
		return func() {}
	}
	token := "p" + strconv.FormatInt(s.lastID.Add(1), 10)
	meta["progressToken"] = token
	s.progress.Store(token, report)
	return func() { s.progress.Delete(token) }
}
