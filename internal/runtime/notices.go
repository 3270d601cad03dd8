package runtime

import "strings"

// Notice is the kind of a sentence that a result's Message holds.
type Notice string

// The kinds of notice.
const (
	NoticeInjection Notice = "injection"
	NoticeMasked    Notice = "masked"
	NoticeBudget    Notice = "budget"
	NoticeTruncated Notice = "truncated"
)

// notify adds a sentence about the result to the message, unless the sentence is empty.
func (a *Answer) notify(kind Notice, sentence string) {
	if sentence != "" {
		a.Message, a.Notices = strings.TrimSpace(a.Message+" "+sentence), append(a.Notices, kind)
	}
}
