package wording

import (
	"strings"
	"testing"
)

func TestValuesFitIntoMessages(t *testing.T) {
	for _, c := range [][2]string{
		{Clip("订单号", 3), "订单号"},
		{Clip("订单号", 2), "订单…"},
		{Count(0, "call"), "0 calls"},
		{Count(1, "policy"), "1 policy"},
		{Count(2, "policy"), "2 policies"},
		{Some(strings.Fields("a b c d e")), "a, b, c, d, e"},
		{Some(strings.Fields("a b c d e f g")), "a, b, c, d, e and 2 more"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
