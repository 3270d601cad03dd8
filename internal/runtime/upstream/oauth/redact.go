package oauth

import (
	"bytes"
	"io"
	"net/http"
)

// redactToken replaces each byte of a token that the server echoes with a star, so that the body keeps its length.
func redactToken(body io.ReadCloser, token string) io.ReadCloser {
	const shortest = 8 // Anything shorter would be found in ordinary text.
	if body == http.NoBody || len(token) < shortest {
		return body
	}
	return &redactingReader{ReadCloser: body, token: []byte(token)}
}

type redactingReader struct {
	io.ReadCloser
	token   []byte
	pending []byte
	ready   int // how much of pending cannot be the start of the token
	err     error
}

// Read holds back only what may be the start of the token, so an event in a stream is never kept waiting.
func (b *redactingReader) Read(p []byte) (int, error) {
	for b.ready == 0 && b.err == nil && len(p) > 0 {
		var n int
		n, b.err = b.ReadCloser.Read(p)
		b.pending = bytes.ReplaceAll(append(b.pending, p[:n]...), b.token, bytes.Repeat([]byte("*"), len(b.token)))
		b.ready = max(0, len(b.pending)-len(b.token))
		for b.ready < len(b.pending) && (b.err != nil || !bytes.HasPrefix(b.token, b.pending[b.ready:])) {
			b.ready++
		}
	}
	if b.ready == 0 {
		return 0, b.err
	}
	n := copy(p, b.pending[:b.ready])
	b.pending, b.ready = b.pending[n:], b.ready-n
	return n, nil
}
