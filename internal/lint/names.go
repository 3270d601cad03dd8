package lint

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/source"
)

var vagueName = Rule{
	ID:       "vague-name",
	Severity: source.Warning,
	Summary:  "a name does not say what the tool acts on",
	Check:    eachTool(checkVagueName),
}

var readNamedLikeWrite = Rule{
	ID:       "read-named-like-write",
	Severity: source.Warning,
	Summary:  "a read tool is named like one that writes",
	Check:    eachTool(checkReadName),
}

var (
	readVerbs = setOf("get query fetch retrieve lookup show view read find search list describe")
	// writeVerbs are seldom anything else; actionNouns are verbs only at the start of a name.
	writeVerbs = setOf(`create add insert update modify edit delete remove destroy erase purge write save send cancel
		put upsert rename revoke approve reject submit publish upload`)
	actionNouns = setOf("set drop move refund transfer pay charge book merge close deploy push post reset grant assign ban")
	// detailWords add nothing to the name of a tool that looks something up.
	detailWords = setOf("detail details info information data")
	reportWords = setOf(`status history log logs policy preview estimate quote check validate count summary stats report
		options eligibility rate rates time date fee fees plan`)
)

func isVerb(word string) bool { return readVerbs[word] || writeVerbs[word] || actionNouns[word] }

var vagueWords = setOf(`do process handle run execute exec manage perform call invoke get set update query list create delete
	data info thing things stuff it action actions operation tool function func helper util utils handler misc generic main test my foo`)

func checkVagueName(p *pass, t *tool) {
	specific := func(word string) bool {
		stem := strings.TrimRight(word, "0123456789")
		return stem != "" && stem != "v" && !vagueWords[stem]
	}
	// In run_query and run_test, the second word is the object.
	hasObject := len(t.words) > 1 && slices.Contains([]string{"query", "test", "list", "function", "actions"}, t.words[1]) ||
		len(t.words) > 1 && t.words[0] == "actions"
	if t.latest && !hasObject && !slices.ContainsFunc(t.words, specific) {
		p.report(t.Pos(), "the name "+t.Name+" does not say what the tool acts on", "name it with a verb and an object, such as query_order")
	}
}

func checkReadName(p *pass, t *tool) {
	if t.Permission != contract.Read {
		return
	}
	reports := readVerbs.hasAny(t.words) || reportWords.hasAny(t.words) || len(t.words) > 1 && detailWords[t.words[1]] && !writeVerbs[t.words[0]]
	for i, word := range t.words {
		joined := i > 0 && (t.words[i-1] == "and" || t.words[i-1] == "or")
		leads := i == 0 && !readVerbs.hasAny(t.words[1:min(2, len(t.words))]) && !slices.Contains([]string{"preview", "check", "history"}, t.words[len(t.words)-1])
		if writeVerbs[word] && (joined || leads || !reports) || actionNouns[word] && (joined || i == 0 && !reports) {
			p.report(t.key("permission"), fmt.Sprintf("%s has permission read, and its name says %s; read tools are retried and need no confirmation", t.Name, word),
				"set permission: write, or rename the tool if it changes nothing")
			return
		}
	}
}
