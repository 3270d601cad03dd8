package upstream

import (
	"bufio"
	"bytes"
	"strconv"
	"time"

	"github.com/dogwood-cli/dogwood/internal/trace"
)

// eventStream reads server-sent events, and remembers where to resume.
type eventStream struct {
	lastID string
	retry  time.Duration
}

// next returns the data of the next event of the type "message".
func (s *eventStream) next(reader *bufio.Reader) ([]byte, error) {
	var data []byte
	id, wanted := s.lastID, true
	for {
		line, err := readLine(reader)
		if err != nil {
			return nil, err
		}
		line = bytes.TrimRight(line, "\r\n")
		if len(line) == 0 {
			if s.lastID = id; wanted {
				return data, nil
			}
			data, wanted = nil, true
		}
		field, value, _ := bytes.Cut(line, []byte(":"))
		value = bytes.TrimPrefix(value, []byte(" "))
		switch string(field) {
		case "data":
			if data = append(append(data, value...), '\n'); len(data) > trace.MaxLine {
				return nil, errTooLarge
			}
		case "event":
			wanted = len(value) == 0 || string(value) == "message"
		case "id":
			id = string(value)
		case "retry":
			if millis, err := strconv.ParseUint(string(value), 10, 32); err == nil {
				s.retry = time.Duration(millis) * time.Millisecond
			}
		}
	}
}
