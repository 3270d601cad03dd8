package upstream

import (
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/runtime"
)

// running is a call that the server is working on.
type running struct {
	*Exchange
	token  string // its progress token
	task   string // the server's id, if it runs as a task
	user   string
	extend func() // starts its time-out again
}

func (r *running) tell(method string, params jsonvalue.Raw) {
	if r.Client != nil {
		r.Client.Tell(method, params)
	}
}

// abandonedFor is how long a server is assumed to keep working on a call that it never answered.
const abandonedFor = 10 * time.Minute

func (s *session) begin(exchange *Exchange, call *runtime.Invocation) *running {
	r := &running{Exchange: exchange, token: "p" + strconv.FormatInt(s.lastID.Add(1), 10), user: call.Caller.Tenant + "\x00" + call.Caller.User, extend: call.Extend}
	if r.extend == nil {
		r.extend = func() {}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.running[r.token] = r
	s.manyUsers = s.manyUsers || s.lastUser != "" && s.lastUser != r.user
	s.lastUser = r.user
	return r
}

func (s *session) end(r *running, answered bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.running, r.token)
	if !answered {
		maps.DeleteFunc(s.abandoned, func(_ string, at time.Time) bool { return time.Since(at) > abandonedFor })
		s.abandoned[r.user] = time.Now()
	}
}

func (s *session) busy() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.running) > 0
}

// relatedCalls returns the running calls that a server's message may be about. They all belong to one client.
// Over stdio a message does not name its call, so relatedCalls returns none if the message could belong to another user.
func (s *session) relatedCalls(m *message, during *request) []*running {
	if during != nil && during.call != nil {
		return []*running{during.call}
	}
	var params struct {
		Meta struct {
			Task struct {
				ID string `json:"taskId"`
			} `json:"io.modelcontextprotocol/related-task"`
		} `json:"_meta"`
	}
	_ = json.Unmarshal(m.Params, &params) // After an error, the message names no task.
	s.mu.Lock()
	defer s.mu.Unlock()
	calls := slices.Collect(maps.Values(s.running))
	if task := params.Meta.Task.ID; task != "" {
		return slices.DeleteFunc(calls, func(r *running) bool { return r.task != task })
	}
	// A question blocks its call, so that call is still running. A log message may be about a call that ended long ago.
	if len(calls) == 0 || s.manyUsers && !present(m.ID) {
		return nil
	}
	for _, other := range calls[1:] {
		if other.Connection == "" || other.Connection != calls[0].Connection {
			return nil
		}
	}
	for user, at := range s.abandoned {
		if user != calls[0].user && time.Since(at) < abandonedFor {
			return nil
		}
	}
	return calls
}
