package oauth

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"golang.org/x/oauth2"
)

func TestATokenIsBlankedHoweverTheBodyArrives(t *testing.T) {
	const token = "abcabd-1"
	for _, body := range []string{"", token, "abc" + token + token + " abcabd-", "no token\n\n"} {
		want := strings.ReplaceAll(body, token, "********")
		for _, arrives := range []func(io.Reader) io.Reader{iotest.OneByteReader, iotest.HalfReader, iotest.DataErrReader} {
			if err := iotest.TestReader(redactToken(io.NopCloser(arrives(strings.NewReader(body))), token), []byte(want)); err != nil {
				t.Errorf("%q: %v", body, err)
			}
		}
	}
}

func TestAFrozenSignInOpensWhole(t *testing.T) {
	want := saved{1, "https://id.example.com/token", "https://tickets.example.com/mcp", "client", "secret", oauth2.AuthStyleInParams, "access", "refresh", time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC)}
	if got, err := readSaved("testdata/frozen/login-1.json"); err != nil || *got != want {
		t.Errorf("got %+v, %v", got, err)
	}
}
