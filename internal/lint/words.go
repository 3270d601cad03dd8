package lint

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// wordSet is a vocabulary.
type wordSet map[string]bool

func setOf(spaced string) wordSet {
	set := wordSet{}
	for word := range strings.FieldsSeq(spaced) {
		set[word] = true
	}
	return set
}

func (s wordSet) hasAny(words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return s[word] })
}

// Chinese has no spaces, so the words that rules know are cut out of a name and
// put in English, and what lies between them stays as one word.
var chineseWords = sync.OnceValue(func() *strings.Replacer {
	var pairs []string
	for entry := range strings.FieldsSeq(`查询:query 查詢:query 获取:get 查看:get 读取:read 查找:find 搜索:search 列出:list 列表:list
		详情:detail 详细:detail 信息:info 数据库:database 数据:data 文件:file 状态:status 记录:history 历史:history
		创建:create 新建:create 新增:add 添加:add 修改:modify 更新:update 编辑:edit 删除:delete 移除:remove 取消:cancel
		发送:send 写入:write 退款:refund 转账:transfer 处理:process 执行:execute 工具:tool 操作:action 管理:manage
		日期:date 生日:birthday 金额:amount 价格:price 数量:quantity 用户:user 客户:customer 租户:tenant 编号:id
		密码:password 密钥:secret 身份证号码:idcard 身份证号:idcard 身份证:idcard 手机号码:phone 手机号:phone 电话号码:phone 电话:phone
		银行卡号:cardnumber 护照号:passport`) {
		chinese, english, _ := strings.Cut(entry, ":")
		pairs = append(pairs, chinese, " "+english+" ")
	}
	return strings.NewReplacer(pairs...)
})

// words splits a name in any style into lower-case words: getHTTPStatus, get-http-status.
func words(name string) []string {
	runes := []rune(chineseWords().Replace(name))
	var spaced strings.Builder
	for i, r := range runes {
		if !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			r = ' '
		} else if i > 0 && unicode.IsUpper(r) && (!unicode.IsUpper(runes[i-1]) || i+2 < len(runes) && unicode.IsLower(runes[i+1])) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
	}
	return strings.Fields(spaced.String())
}

// singular takes off a plural's ending. It need only be consistent, not right.
func singular(word string) string {
	switch {
	case len(word) < 3 || !strings.HasSuffix(word, "s") || endsWith(word, "ss", "us", "is"):
		return word
	case strings.HasSuffix(word, "ies"):
		return word[:len(word)-3] + "y"
	case endsWith(word, "ches", "shes", "sses", "xes"):
		return word[:len(word)-2]
	}
	return word[:len(word)-1]
}

func endsWith(word string, endings ...string) bool {
	return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(word, ending) })
}

// normalize prepares prose for matching phrases: lower case, with one space around every word and punctuation mark.
func normalize(prose string) string {
	var out strings.Builder
	out.Grow(len(prose) + 16)
	out.WriteByte(' ')
	spaced := true
	for _, r := range prose {
		inWord := unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_'
		if !inWord && !spaced {
			out.WriteByte(' ')
		}
		if r == '’' {
			r = '\''
		}
		if spaced = !inWord; !unicode.IsSpace(r) {
			out.WriteRune(unicode.ToLower(r))
			if !inWord {
				out.WriteByte(' ')
			}
		}
	}
	if !spaced {
		out.WriteByte(' ')
	}
	return out.String()
}

// phrases is a list of normalized phrases to look for in prose.
type phrases []string

// phrasesOf takes phrases with | between them. English ones match whole words.
func phrasesOf(list string) phrases {
	var all phrases
	for phrase := range strings.SplitSeq(list, "|") {
		if phrase = normalize(phrase); strings.ContainsFunc(phrase, isHan) {
			phrase = strings.TrimSpace(phrase)
		}
		all = append(all, phrase)
	}
	return all
}

// in reports whether normalized prose holds any of the phrases.
func (ps phrases) in(prose string) bool {
	return slices.ContainsFunc(ps, func(phrase string) bool { return strings.Contains(prose, phrase) })
}

func isHan(r rune) bool { return r >= 0x2E80 && unicode.Is(unicode.Han, r) }

// series writes a, b and c, or the first few and a count.
func series(names []string) string {
	const shown = 5
	switch last := len(names) - 1; {
	case last >= shown:
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown-1], ", "), len(names)-shown+1)
	case last > 0:
		return strings.Join(names[:last], ", ") + " and " + names[last]
	}
	return strings.Join(names, "")
}
