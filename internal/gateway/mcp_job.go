package gateway

import (
	"context"
	"crypto/rand"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

// job is a running call. It outlives the request that began it if it is a task, or if
// its tool has a question for a stateless client, which answers in another request.
type job struct {
	*relay
	id, owner string
	began     time.Time
	cancel    context.CancelFunc
	done      chan struct{}

	// These are set before done is closed.
	result jsonvalue.Object
	err    error
	ended  time.Time

	cancelled atomic.Bool
	status    atomic.Pointer[jsonvalue.Raw] // the latest status of the upstream's own task
	waitsFor  *question                     // the question that a stateless client has been sent
}

// jobPrefix distinguishes a job's id from an approval's id. A client sends back either one as requestState.
const jobPrefix = "call_"

// Tell implements upstream.Client.
func (j *job) Tell(method string, params jsonvalue.Raw) {
	if method == "notifications/tasks/status" {
		j.status.Store(&params)
	} else {
		j.relay.Tell(method, params)
	}
}

// newJob makes a job, and the function that runs its work in the background.
func (m *mcpServer) newJob(ctx context.Context, from *sender, screen screen) (*job, func(work func(context.Context) (jsonvalue.Object, error))) {
	ctx, cancel := alsoCancelledBy(context.WithoutCancel(ctx), m.aborted)
	asking, stopAsking := alsoCancelledBy(ctx, m.draining)
	j := &job{relay: newRelay(asking, screen), id: jobPrefix + rand.Text(), owner: ownerOf(from.Identity), began: time.Now(), cancel: cancel, done: make(chan struct{})}
	return j, func(work func(context.Context) (jsonvalue.Object, error)) {
		m.running.enter()
		go func() {
			defer m.running.leave()
			if crash := recoverPanic(func() error { j.result, j.err = work(ctx); return nil }); crash != nil {
				j.err = m.rpcFailure(crash)
			}
			j.ended = time.Now()
			close(j.done)
			stopAsking()
			cancel()
		}()
	}
}

// awaitJob waits for a job's outcome, and forwards the upstream's notifications and questions in the meantime.
// They must all be sent before the result.
func (m *mcpServer) awaitJob(ctx context.Context, from *sender, j *job) (jsonvalue.Object, error) {
	for {
		select {
		case n := <-j.notices:
			m.notify(ctx, from, j.relay, n)
		case q := <-j.questions:
			m.flush(ctx, from, j)
			if from.stateless {
				return m.park(j, q)
			}
			go m.forwardQuestion(ctx, from, q)
		case <-ctx.Done():
			j.cancel()
			<-j.done
			return j.result, j.err
		case <-j.done:
			m.flush(ctx, from, j)
			return j.result, j.err
		}
	}
}

func (m *mcpServer) flush(ctx context.Context, from *sender, j *job) {
	for range len(j.notices) {
		m.notify(ctx, from, j.relay, <-j.notices)
	}
}

// park returns a question as the request's result, and keeps the job until another request brings the reply.
func (m *mcpServer) park(j *job, q *question) (jsonvalue.Object, error) {
	j.waitsFor = q
	if err := m.jobs.keep(j); err != nil {
		j.cancel()
		return nil, err
	}
	return inputRequired(questionKey, q.notice, j.id), nil
}

const questionKey = "question"

func inputRequired(key string, asked notice, state string) jsonvalue.Object {
	request := jsonvalue.Object{"method": asked.method, "params": asked.params}
	return jsonvalue.Object{"resultType": "input_required", "inputRequests": jsonvalue.Object{key: request}, "requestState": state}
}

func (s *sender) resumes() bool { return strings.HasPrefix(s.params.text("requestState"), jobPrefix) }

// resume continues a parked job. It never starts the call again, because the tool may have acted.
func (m *mcpServer) resume(ctx context.Context, from *sender) (jsonvalue.Object, error) {
	j := m.jobs.take(from.params.text("requestState"), from)
	if j == nil {
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: "Check whether the call took effect: it no longer waits for this answer, or waits at another gateway."}
	}
	answer := fieldsOf(from.params["inputResponses"])[questionKey]
	if answer == nil {
		return m.park(j, j.waitsFor)
	}
	j.waitsFor.replies <- reply{result: answer}
	return m.awaitJob(ctx, from, j)
}

// Bounds on the jobs that no request is waiting for.
const (
	maxJobs = 1024
	jobTTL  = time.Hour // how long a job is kept after it ends
)

type jobs struct {
	mu   sync.Mutex
	byID map[string]*job
}

func (js *jobs) keep(j *job) error {
	js.mu.Lock()
	defer js.mu.Unlock()
	if js.byID == nil {
		js.byID = map[string]*job{}
	}
	var oldest *job
	for _, other := range js.byID {
		if other.isDone() && time.Since(other.ended) > jobTTL {
			delete(js.byID, other.id)
		} else if other.isDone() && (oldest == nil || other.ended.Before(oldest.ended)) {
			oldest = other
		}
	}
	if len(js.byID) >= maxJobs {
		if oldest == nil {
			return &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: "Try again later: too many tasks and questions are open."}
		}
		delete(js.byID, oldest.id)
	}
	js.byID[j.id] = j
	return nil
}

// take removes a parked job, so that one reply is used once.
func (js *jobs) take(id string, from *sender) *job {
	js.mu.Lock()
	defer js.mu.Unlock()
	j := js.byID[id]
	if j == nil || j.owner != ownerOf(from.Identity) || j.task != "" {
		return nil
	}
	delete(js.byID, id)
	return j
}

func (j *job) isDone() bool {
	select {
	case <-j.done:
		return true
	default:
		return false
	}
}
