package output

import (
	"math"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/tiktoken-go/tokenizer/codec"
)

var tokenizer = sync.OnceValue(codec.NewO200kBase)

// CountTokens counts the tokens of text in the o200k_base encoding.
func CountTokens(text string) int { return countUpTo(text, math.MaxInt) }

// countUpTo counts tokens, and stops soon after the count passes the limit. It gives the tokenizer small
// pieces, split at a space where possible, so that neither a huge text nor a long run without spaces is slow.
func countUpTo(text string, limit int) int {
	const pieceSize = 1024
	total := 0
	for text != "" && total <= limit {
		piece := prefix(text, pieceSize)
		if space := strings.LastIndexByte(piece, ' '); len(piece) < len(text) && space > pieceSize/2 {
			piece = piece[:space]
		}
		count, err := tokenizer().Count(piece)
		if err != nil {
			count = len(piece) // no token is shorter than a byte
		}
		total += count
		text = text[len(piece):]
	}
	return total
}

// prefix returns at most size bytes of text, and splits no character.
func prefix(text string, size int) string {
	if len(text) <= size {
		return text
	}
	for end := size; end >= 0 && end > size-utf8.UTFMax; end-- {
		if utf8.RuneStart(text[end]) {
			return text[:end]
		}
	}
	return text[:size]
}
