package upstream

import (
	"context"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

// takesTask reports whether a tool, as the server lists it, is to be called as a task.
func (s *session) takesTask(listed jsonvalue.Object, wanted bool) bool {
	execution, _ := listed["execution"].(jsonvalue.Object)
	support := execution["taskSupport"]
	return !s.Stateless && s.Capabilities["tasks"] != nil && (support == "required" || support == "optional" && wanted)
}

// runTask calls a tool as a task, and waits for its result. To the engine it is one
// call, so the result is checked, and its totals are held until the task has ended.
func (s *session) runTask(ctx context.Context, r *request, longest time.Duration) (jsonvalue.Raw, error) {
	r.params["task"] = jsonvalue.Object{"ttl": jsonvalue.FromInt((longest + time.Hour).Milliseconds())}
	raw, err := s.send(ctx, r)
	var created struct {
		Task struct {
			ID   string  `json:"taskId"`
			Poll float64 `json:"pollInterval"`
		} `json:"task"`
	}
	if err != nil || json.Unmarshal(raw, &created) != nil || created.Task.ID == "" {
		return raw, err
	}
	s.mu.Lock()
	r.call.task = created.Task.ID
	s.mu.Unlock()
	about := func(method string) *request {
		return &request{method: method, params: jsonvalue.Object{"taskId": created.Task.ID}, header: r.header, call: r.call}
	}

	polling, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		pause := time.Duration(min(max(created.Task.Poll, 250), 2000)) * time.Millisecond
		for ; polling.Err() == nil; sleep(polling, pause, nil) {
			if status, err := s.send(polling, about("tasks/get")); err == nil {
				r.call.extend()
				r.call.tell("notifications/tasks/status", status)
			}
		}
	}()
	if raw, err = s.send(ctx, about("tasks/result")); err == nil {
		return raw, nil
	}
	if ctx.Err() != nil {
		go func() {
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), checkTimeout)
			defer cancel()
			_, _ = s.send(ctx, about("tasks/cancel")) // The caller has gone, so a failure cannot be reported.
		}()
	}
	return nil, underWay{err}
}
