package gateway

import (
	"context"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

// The gateway runs every task itself, whether or not the upstream uses one.
// A task is one call through the engine, so its result passes the output stage before any client can fetch it.

// wantsTask reports whether a request asks to run as a task.
// It is false if the gateway did not offer tasks, because MCP then says to serve the request as usual.
func (m *mcpServer) wantsTask(ctx context.Context, from *sender) bool {
	return from.params["task"].Kind() == '{' && !from.stateless &&
		slices.ContainsFunc(m.describe(ctx, from), func(server describedServer) bool { return server.Capabilities["tasks"] != nil })
}

// forwardTaskNotices sends a task's notifications outside any request, until the task ends.
func (m *mcpServer) forwardTaskNotices(from *sender, j *job) {
	for {
		select {
		case n := <-j.notices:
			m.notify(m.aborted, from, j.relay, n)
		case <-j.done:
			return
		}
	}
}

func (j *job) describe() jsonvalue.Object {
	status, updated := "working", time.Now()
	task := jsonvalue.Object{"taskId": j.id, "createdAt": j.began.UTC().Format(time.RFC3339Nano), "pollInterval": jsonvalue.FromInt(500)}
	switch over := j.isDone(); {
	case j.cancelled.Load():
		status = "cancelled"
	case over && (j.err != nil || string(jsonvalue.Encode(j.result["isError"])) == "true"):
		status, updated = "failed", j.ended
	case over:
		status, updated = "completed", j.ended
	case j.asking.Load() > 0:
		status = "input_required"
	}
	if theirs := j.status.Load(); theirs != nil && !j.isDone() {
		if said, ok := j.screen.keys(fieldsOf(*theirs), "statusMessage"); ok && said["statusMessage"] != nil {
			task["statusMessage"] = said["statusMessage"]
		}
	}
	task["status"], task["lastUpdatedAt"] = status, updated.UTC().Format(time.RFC3339Nano)
	task["ttl"] = jsonvalue.FromInt((updated.Sub(j.began) + jobTTL).Milliseconds())
	return task
}

func (m *mcpServer) tasksOf(from *sender) (tasks []*job) {
	m.jobs.mu.Lock()
	defer m.jobs.mu.Unlock()
	for _, j := range m.jobs.byID {
		if j.task != "" && j.owner == ownerOf(from.Identity) {
			tasks = append(tasks, j)
		}
	}
	slices.SortFunc(tasks, func(a, b *job) int { return a.began.Compare(b.began) })
	return tasks
}

func (m *mcpServer) findTask(from *sender) (*job, error) {
	for _, j := range m.tasksOf(from) {
		if j.id == from.params.text("taskId") {
			return j, nil
		}
	}
	return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: "You have no task with this id. It may have expired."}
}

func (m *mcpServer) listTasks(_ context.Context, from *sender) (jsonvalue.Object, error) {
	tasks := []any{}
	for _, j := range m.tasksOf(from) {
		tasks = append(tasks, j.describe())
	}
	return jsonvalue.Object{"tasks": tasks}, nil
}

func (m *mcpServer) getTask(_ context.Context, from *sender) (jsonvalue.Object, error) {
	j, err := m.findTask(from)
	if err != nil {
		return nil, err
	}
	return j.describe(), nil
}

func (m *mcpServer) cancelTask(_ context.Context, from *sender) (jsonvalue.Object, error) {
	j, err := m.findTask(from)
	if err != nil {
		return nil, err
	}
	if j.isDone() || j.cancelled.Swap(true) {
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: "The task has already ended."}
	}
	j.cancel()
	return j.describe(), nil
}

// taskResult waits for a task's result, and forwards the task's questions in the meantime.
// Cancelling this request does not cancel the task.
func (m *mcpServer) taskResult(ctx context.Context, from *sender) (jsonvalue.Object, error) {
	j, err := m.findTask(from)
	for err == nil {
		select {
		case q := <-j.questions:
			go m.forwardQuestion(ctx, from, q)
		case <-ctx.Done():
			err = ctx.Err()
		case <-j.done:
			if err = j.err; err == nil {
				return withMeta(j.result, jsonvalue.Object{relatedTask: jsonvalue.Object{"taskId": j.id}}), nil
			}
		}
	}
	return nil, err
}
