package upstream

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
)

func TestABodyIsReadAsItsTypeSays(t *testing.T) {
	for _, c := range []struct{ contentType, body, want string }{
		{"text/csv; charset=ISO-8859-1", "J\xf6rg;K\xf6ln", `"Jörg;Köln"`},
		{`Application/JSON; Charset="windows-1252"`, "{\"price\": \"5\x80\"}", `{"price":"5€"}`},
		{"text/plain; charset=Shift_JIS", "\x93\x8c\x8b\x9e", `"東京"`},
		{"application/json; charset=utf-16", "\xfe\xff\x00[\x001\x00]", `[1]`},
		{"application/json", `{"text": "cut \ud83d", "n": 1.50}`, "{\"text\":\"cut \uFFFD\",\"n\":1.50}"},
		{"image/svg+xml", "<svg/>", `"<svg/>"`},
		{"application/octet-stream", "plain", `"plain"`},
		{"image/png", "\x89PNG", `"image/png, 4 bytes"[{"data":"iVBORw==","mimeType":"image/png","type":"image"}]`},
		{"audio/wav", "RIFF", `"type":"audio"`},
		{"application/pdf", "%PDF\xe2\xe3", `"blob":"JVBERuLj"`},
		{"text/csv", "J\xf6rg", "not UTF-8"},
		{"application/json", "\"J\xf6rg\"", "not UTF-8"},
		{"text/plain; charset=klingon", "a", `charset "klingon"`},
	} {
		reply, err := replyFrom(&http.Response{Header: http.Header{"Content-Type": {c.contentType}}}, []byte(c.body))
		if got := fmt.Sprint(string(reply.Result), string(reply.Content), err); !strings.Contains(got, c.want) {
			t.Errorf("%s: got %s, want %s", c.contentType, got, c.want)
		}
	}
}
