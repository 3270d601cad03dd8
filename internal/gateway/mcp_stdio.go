package gateway

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

// lineConn carries MCP over a pair of streams, one message to a line. It differs from the SDK's transport in two ways.
// A bad line gets an error response and does not close the connection.
// The end of the input does not cancel the requests that came before it.
type lineConn struct {
	incoming chan jsonrpc.Message
	ended    chan struct{} // closed when the input ends
	closed   chan struct{}
	close    func()
	origin   origin
	open     *tracker // counts the lines that wait for their answer

	mu      sync.Mutex
	out     io.Writer
	waiting map[jsonrpc.ID]*lineAnswer
}

// lineAnswer collects the answers to one line's requests.
type lineAnswer struct {
	batch   bool
	missing int
	answers [][]byte
}

func newLineConn(in io.Reader, out io.Writer, open *tracker, from origin) *lineConn {
	c := &lineConn{
		incoming: make(chan jsonrpc.Message), ended: make(chan struct{}), closed: make(chan struct{}),
		origin: from, open: open, out: out, waiting: map[jsonrpc.ID]*lineAnswer{},
	}
	c.close = sync.OnceFunc(func() { close(c.closed) })
	go c.readLines(bufio.NewReader(in))
	return c
}

// Connect implements mcp.Transport.
func (c *lineConn) Connect(context.Context) (mcp.Connection, error) { return c, nil }

// SessionID implements mcp.Connection.
func (c *lineConn) SessionID() string { return "" }

// Close implements mcp.Connection.
func (c *lineConn) Close() error {
	c.close()
	return nil
}

// Read implements mcp.Connection.
func (c *lineConn) Read(ctx context.Context) (jsonrpc.Message, error) {
	select {
	case message := <-c.incoming:
		return message, nil
	case <-c.closed:
		return nil, io.EOF
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// Write implements mcp.Connection.
func (c *lineConn) Write(_ context.Context, message jsonrpc.Message) error {
	text, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	response, ok := message.(*jsonrpc.Response)
	if !ok || c.waiting[response.ID] == nil {
		return c.writeLine(text)
	}
	line := c.waiting[response.ID]
	delete(c.waiting, response.ID)
	line.answers = append(line.answers, text)
	if line.missing--; line.missing > 0 {
		return nil
	}
	defer c.open.leave()
	return c.writeAnswers(line)
}

func (c *lineConn) writeAnswers(line *lineAnswer) error {
	text := bytes.Join(line.answers, []byte(","))
	if line.batch {
		text = append(append([]byte("["), text...), ']')
	}
	return c.writeLine(text)
}

func (c *lineConn) writeLine(text []byte) error {
	_, err := c.out.Write(append(text, '\n'))
	return err
}

func (c *lineConn) readLines(in *bufio.Reader) {
	defer close(c.ended)
	for {
		line, err := readLine(in)
		for _, message := range c.admit(line) {
			select {
			case c.incoming <- message:
			case <-c.closed:
				return
			}
		}
		if err != nil {
			return
		}
	}
}

// readLine reads a line. Of a line that is too long, it keeps only enough to show that.
func readLine(in *bufio.Reader) (line []byte, err error) {
	for more := true; more && err == nil; {
		var piece []byte
		piece, more, err = in.ReadLine()
		if len(line) <= maxRequest {
			line = append(line, piece...)
		}
	}
	return line, err
}

// admit returns the valid messages of a line, and answers the invalid ones with errors.
func (c *lineConn) admit(text []byte) (admitted []jsonrpc.Message) {
	long := len(text) > maxRequest
	if text = bytes.TrimSpace(bytes.TrimPrefix(text, byteOrderMark)); len(text) == 0 {
		return nil
	}
	messages, batch, err := splitBatch(text)
	if long {
		err = tooLarge(maxRequest)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	line := &lineAnswer{batch: batch && err == nil}
	if err != nil {
		messages, line.answers = nil, [][]byte{rpcRefusal(text, err)}
	}
	for _, raw := range messages {
		if message, err := c.admitMessage(raw, line); err != nil {
			line.answers = append(line.answers, rpcRefusal(raw, err))
		} else {
			admitted = append(admitted, message)
		}
	}
	if line.missing > 0 {
		c.open.enter()
	} else if len(line.answers) > 0 && c.writeAnswers(line) != nil {
		c.close()
	}
	return admitted
}

func (c *lineConn) admitMessage(raw jsonvalue.Raw, line *lineAnswer) (jsonrpc.Message, error) {
	if err := checkEnvelope(raw); err != nil {
		return nil, err
	}
	message, err := jsonrpc.DecodeMessage(raw)
	if err != nil {
		return nil, errors.New("this is not a JSON-RPC 2.0 message, or it is nested too deeply")
	}
	request, ok := message.(*jsonrpc.Request)
	if !ok {
		return message, nil
	}
	from := c.origin
	from.messages = []jsonvalue.Raw{raw}
	if request.Extra = (&mcp.RequestExtra{TokenInfo: from.tokenInfo("")}); request.IsCall() {
		if c.waiting[request.ID] != nil {
			return nil, errors.New("a request with this id is still running")
		}
		c.waiting[request.ID] = line
		line.missing++
	}
	return message, nil
}
