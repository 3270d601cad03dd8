package upstream

import (
	"context"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

// subscribe adds one subscriber to a resource.
func (d *mcpDriver) subscribe(ctx context.Context, uri string) error {
	err := d.use(ctx, func(s *session) error { return s.subscribe(ctx, uri) })
	if err == nil {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.subscribers[uri]++
	}
	return err
}

// unsubscribe removes one subscriber, and tells the server when the last one has left.
func (d *mcpDriver) unsubscribe(ctx context.Context, uri string) error {
	d.mu.Lock()
	d.subscribers[uri]--
	last := d.subscribers[uri] <= 0
	if last {
		delete(d.subscribers, uri)
	}
	d.mu.Unlock()
	if !last {
		return nil
	}
	return d.use(ctx, func(s *session) error { return s.unsubscribe(ctx, uri) })
}

// resubscribe repeats the previous session's subscriptions on a new session.
func (d *mcpDriver) resubscribe(s *session) {
	if s.Stateless {
		s.listen("", jsonvalue.Object{"toolsListChanged": true, "promptsListChanged": true, "resourcesListChanged": true})
	}
	d.mu.Lock()
	uris := jsonvalue.Keys(d.subscribers)
	d.mu.Unlock()
	for _, uri := range uris {
		ctx, cancel := context.WithTimeout(s.open, checkTimeout)
		_ = s.subscribe(ctx, uri) // The resource may have gone with the old session.
		cancel()
	}
}

func (s *session) subscribe(ctx context.Context, uri string) error {
	if s.Stateless {
		s.listen(uri, jsonvalue.Object{"resourceSubscriptions": []any{uri}})
		return nil
	}
	_, err := s.request(ctx, "resources/subscribe", jsonvalue.Object{"uri": uri})
	return err
}

func (s *session) unsubscribe(ctx context.Context, uri string) (err error) {
	if stop, listening := s.listens.LoadAndDelete(uri); listening {
		stop.(context.CancelFunc)()
	} else if !s.Stateless {
		_, err = s.request(ctx, "resources/unsubscribe", jsonvalue.Object{"uri": uri})
	}
	return err
}

// listen keeps open the request on which a server of the stateless revision sends notifications.
func (s *session) listen(key string, wanted jsonvalue.Object) {
	ctx, stop := context.WithCancel(s.open)
	if _, listening := s.listens.LoadOrStore(key, stop); listening {
		stop()
		return
	}
	go func() {
		for ; ctx.Err() == nil; sleep(ctx, checkEvery, nil) {
			if _, err := s.request(ctx, "subscriptions/listen", jsonvalue.Object{"notifications": wanted}); answered(err) {
				return
			}
		}
	}()
}
