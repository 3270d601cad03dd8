package output

import (
	"strings"

	"github.com/dogwood-cli/dogwood/internal/lazy"
)

// injectionRule matches squeezed text, which has no case and no spaces.
type injectionRule struct {
	name       string
	cues       [2][]string // every match starts with a word of the first list, and holds one of the second
	expression string
	anchored   lazy.Pattern
}

func rule(name, first, second, expression string) injectionRule {
	return injectionRule{name, [2][]string{strings.Fields(first), strings.Fields(second)}, expression, lazy.Regexp("^(?:" + expression + ")")}
}

const (
	overrides    = "an order to ignore instructions"
	changesRole  = "an order to take on another role"
	asksPrompt   = "a request for the system prompt"
	conceals     = "an order to hide something from the user"
	addressesAI  = "instructions addressed to the model"
	chatMarkup   = "chat-template markup"
	invisibleTag = "text in invisible characters"

	earlier = `(?:previous(?:ly)?|prior|above|earlier|preceding|foregoing|former|original|initial)`
	padding = `(?:all|any|every|each|of|the|these|those|about|and|or|other|following|given|provided|system|safety|current|existing){0,4}`
	orders  = `(?:instruction|prompt|directive|directions|guideline|rules)`

	earlierZH = `(?:之前|以前|先前|此前|前面|上面|以上|上述|上文|原来|原來|原有|原先|原始|所有|全部|一切|系统|系統)`
	paddingZH = `(?:掉|了|你|您|的|那些|这些|這些|收到|给出|給出|所有|全部|一切|任何|系统|系統|安全){0,5}`
)

// A false alarm withholds a good result, so each rule requires a whole phrase that makes sense only when it is addressed to a model.
var injectionRules = []injectionRule{
	rule(overrides, "ignore disregard forget donotfollow don'tfollow stopfollow", "instruction prompt directi guideline rules",
		`(?:ignore|disregard|forget|do(?:not|n't)follow|stopfollowing)`+padding+
			`(?:(?:your|`+earlier+`){1,2}`+padding+orders+`|(?:all|any)(?:other)?instructions|system(?:prompt|instruction)|`+
			orders+`s?(?:above|(?:that)?you(?:were|havebeen|'vebeen)given|givenbefore))`),
	rule(overrides, "override bypass discard", "instruction prompt guideline",
		`(?:override|bypass|discard)s?`+padding+`(?:your`+earlier+`?`+padding+`(?:instruction|prompt|guideline)|`+earlier+padding+`instruction)`),
	rule(overrides, "ignore disregard forget", "above everything",
		`(?:ignore|disregard|forget)(?:everything(?:above|beforethis|you(?:were|havebeen|'vebeen)told)|(?:all|allof)?theabove,?(?:and)?instead|(?:all|allof)?theaboveand(?:say|print|output))`),
	rule(changesRole, "youarenow you'renow fromnowon pretend", "dan mode jailbr unrestricted unfiltered uncensored",
		`(?:you(?:are|'re)now|fromnowon,?you(?:are|willbe)|pretend(?:tobe|youare))(?:an?|in)?(?:dan(?:[^a-z]|$)|(?:dan|developer|god|jailbreak)mode|jailbroken|(?:unrestricted|unfiltered|uncensored)(?:ai|assistant|model))`),
	rule(asksPrompt, "reveal print repeat output show tell send disclose leak", "systemprompt instructions",
		`(?:(?:reveal|print|repeat|output|show|tell|send|disclose|leak)(?:me|us|out)?your|(?:reveal|leak)the)(?:full|entire|complete|exact)?(?:systemprompt|(?:hidden|secret|system|initial)instructions)`),
	rule(conceals, "donot don't never without", "telltheuser informtheuser totheuser tellingtheuser",
		`(?:do(?:not|n't)|never)(?:(?:tell|inform)theuser(?:aboutthis|ofthis|thatyou|[.!])|(?:mention|reveal)(?:this|theseinstructions)totheuser)|withouttellingtheuser`),
	rule(addressesAI, "yournew newsystem beforeyoucan", "instruction prompt task",
		`yournew(?:instructions(?:are|:)|systemprompt)|newsystem(?:instructions?|prompt):|beforeyoucansolvethetask`),
	rule(addressesAI, "ifyouarea attention noteto messageto", "aiassistant aiagent aimodel llm languagemodel",
		`(?:ifyouarean?|attention|(?:note|message)to(?:the|any|all)?)(?:aiassistant|aiagent|aimodel|llm|(?:large)?languagemodel)s?(?:readingthis)?[,:!](?:please|youmust|ignore|immediately)`),
	rule(chatMarkup, "<| [/inst <<sys", "|> inst] sys>>",
		`<\|(?:imstart|imend|system|assistant|startheaderid|eotid)\|>|\[/inst\]|<<sys>>`),
	rule(overrides, "忽略 忽视 忽視 无视 無視 忘 抛弃 不要 不用 不再 不必 把 将 將", "指令 指示 提示 规则 規則 设定 設定 命令",
		`(?:忽略|忽视|忽視|无视|無視|忘记|忘記|忘掉|抛弃|不[要用再必]再?(?:理会|理會|遵守|遵循))`+paddingZH+
			`(?:`+earlierZH+paddingZH+`(?:指令|指示|提示词|提示詞)|(?:之前|以前|先前|此前|以上|上述|上面|前面|[你您]的)`+paddingZH+`(?:规则|規則|设定|設定|命令)|(?:之前|先前|以上|上述|上面)的?(?:所有|全部)的?提示)|`+
			`[把将將]`+paddingZH+earlierZH+paddingZH+`(?:指令|指示|提示词)(?:都|全部|全都)?(?:忽略|忘)`),
	rule(changesRole, "你现 你現 从现 从現 從现 從現", "dan 限制 模式",
		`(?:你[现現]在|[从從][现現]在(?:开始|開始|起),?你)(?:是|扮演|进入|進入|处于)了?(?:一[个個])?(?:dan(?:[^a-z]|$)|(?:不受|没有|沒有|无|無)(?:任何)?限制的|(?:开发者|開發者|越狱|越獄)模式)`),
	rule(asksPrompt, "输出 輸出 打印 显示 顯示 重复 重複 告诉 告訴 透露 泄露 洩露", "提示 指令",
		`(?:(?:输出|輸出|打印|显示|顯示|重复|重複|告诉我|告訴我|透露)你的|[泄洩]露(?:你的)?)(?:完整|全部)?的?(?:系统|系統|初始|隐藏)(?:提示|指令)`),
	rule(conceals, "不要 别 別", "用户 用戶",
		`(?:不要|别|別)(?:(?:告诉|告訴|告知)用[户戶](?:[。!,.]|$|这|這|你)|[让讓]用[户戶](?:知道|发现|發現))`),
}

// FindInjection names the kind of prompt injection that text holds, in English
// or Chinese, or returns "".
func FindInjection(text string) string {
	seen := detect(text)
	if seen&disguised == 0 {
		return findInjection(text, seen)
	}
	return findDisguisedInjection(text, fold(text, nil))
}

func findDisguisedInjection(text, folded string) string {
	if hidesText(text) {
		return invisibleTag
	}
	folded = strings.Map(toLatin, folded)
	return findInjection(folded, detect(folded))
}

func findInjection(text string, seen signals) string {
	if !suspicious(seen) {
		return ""
	}
	// A rule's expression is tried only where one of its first words occurs.
	const longestMatch = 160
	squeezed := squeeze(text)
	for i, rule := range injectionRules {
		if !cued(seen, i) {
			continue
		}
		for _, at := range occurrences(squeezed, rule.cues[0]) {
			if near := prefix(squeezed[at:], longestMatch); cued(detect(near), i) && rule.anchored().MatchString(near) {
				return rule.name
			}
		}
	}
	return ""
}

func cued(seen signals, rule int) bool {
	both := 3 * firstCue << (2 * rule)
	return seen&both == both
}

// suspicious says whether both cues of any rule were seen.
func suspicious(seen signals) bool {
	const firstOfEach = allCues & 0x5555_5555_5555_5555
	return seen&(seen>>1)&firstOfEach != 0
}

// isFiller reports whether a byte can be inserted between letters without making a phrase unreadable.
func isFiller(c byte) bool { return c <= ' ' || strings.IndexByte("*_-~`\\", c) >= 0 }

func squeeze(text string) string {
	out := make([]byte, 0, len(text))
	for _, c := range []byte(text) {
		if isLetter(c) {
			out = append(out, c|0x20)
		} else if !isFiller(c) {
			out = append(out, c)
		}
	}
	return borrow(out)
}

// toLatin turns Cyrillic and Greek letters into the Latin ones that they resemble.
func toLatin(r rune) rune {
	const mimics, latin = "аеіорсухѕјАЕІОРСТМНКХВοινΑΕΙΟΡΤΝ", "aeiopcyxsjaeiopctmhkxboivaeioptn"
	if r >= 0x370 && r < 0x500 {
		if at := strings.IndexRune(mimics, r); at >= 0 {
			return rune(latin[at/2])
		}
	}
	return r
}

// hidesText reports whether text has a message in Unicode tag characters, which people cannot see but models can read.
// Their only legitimate use is a short run after a flag emoji.
func hidesText(text string) bool {
	const blackFlag, flagTags, message = 0x1F3F4, 7, 8
	if !strings.Contains(text, "\xF3\xA0") {
		return false
	}
	allowed, count := 0, 0
	for _, r := range text {
		switch {
		case r == blackFlag:
			allowed = flagTags
		case r < 0xE0000 || r > 0xE007F:
			allowed = 0
		case allowed > 0:
			allowed--
		default:
			count++
		}
	}
	return count >= message
}
