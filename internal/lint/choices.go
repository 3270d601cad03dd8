package lint

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/lazy"
	"github.com/dogwood-cli/dogwood/internal/source"
)

var argumentEnum = Rule{
	ID:       "argument-enum",
	Severity: source.Warning,
	Summary:  "an argument's choices are listed in prose and not in an enum",
	Check:    eachArgument(checkEnum),
}

func checkEnum(p *pass, t *tool, at *subschema) {
	value, where := at, ""
	if each := at.items(); each != nil {
		value, where = each, " to its items"
	}
	if !value.can("string") || value.find("enum", "const", "pattern", "format") != nil {
		return
	}
	if choices := listedChoices(at.description()); choices != nil {
		p.report(at.pos, at.label(t)+" lists its choices in prose, so any other text passes too",
			fmt.Sprintf("add enum: [%s]%s", strings.Join(choices, ", "), where))
	}
}

const (
	choice    = "(?:['\"`“‘「][^'\"`”’」]{1,30}['\"`”’」]|[\\w+-]{1,30}|\\p{Han}{1,6}?)(?:\\s*[(（][^()（）]{1,40}[)）])?"
	separator = `(?:\s*[,，]\s*(?:or\s+|and\s+|或者?)?|\s+or\s+|\s*(?:[、|/]|或者?)\s*)`
)

var (
	// choiceList matches a lead-in, and then a list that runs to the end of its sentence or bracket.
	choiceList = lazy.Regexp(`(?i)(?:(\b(?:one\s+of|either|must\s+be|can\s+be|(?:values|options|choices)(?:\s+are)?)\b|` +
		`可选值?|可選值?|取值|枚举值?|只能是|必须是|可以是)[为是有]?\s*[:：]?|[:：(（]|^)\s*\[?(` + choice + `(?:` + separator + choice + `)+)\]?\s*(?:之一)?(?:[.。;；)）\n]|$)`)
	choiceItem      = lazy.Regexp("['\"`“‘「]([^'\"`”’」]+)['\"`”’」]|[(（][^()（）]*[)）]|([\\w+-]+|\\p{Han}+)")
	openEnded       = phrasesOf("e.g|eg|example|examples|such as|like|etc|including|include|includes|separated|other|custom|any|例如|比如|如|等|分隔")
	notValues       = setOf("id ids name names url uri path email username login sha branch tag number string text title slug key file directory organization phone 姓名 名称 邮箱 手机号 编号 用户名")
	familiarChoices = setOf("asc desc ascending descending celsius fahrenheit open closed yes no")
)

// listedChoices returns the values of a closed list in a description, or nil.
func listedChoices(description string) []string {
	if !strings.ContainsAny(description, ",，、|/或") && !strings.Contains(description, " or ") || openEnded.in(normalize(description)) {
		return nil
	}
	for _, found := range choiceList.FindAllStringSubmatch(description, -1) {
		announced, list := found[1] != "", strings.NewReplacer("或者", "、", "或", "、").Replace(found[2])
		var choices, bare []string
		for _, item := range choiceItem.FindAllStringSubmatch(list, -1) {
			if word := strings.ToLower(item[2]); item[1] != "" {
				choices = append(choices, item[1])
			} else if word != "" && word != "or" && word != "and" {
				choices, bare = append(choices, item[2]), append(bare, word)
			}
		}
		// Unquoted words may name kinds of value, as in "username or organization", or the parts of one value, as
		// in "owner/repo" and "street, city, country".
		alternatives := strings.Contains(list, " or ") || strings.ContainsAny(list, "、|")
		familiar := !slices.ContainsFunc(bare, func(word string) bool { return !familiarChoices[word] })
		if len(choices) > 1 && !notValues.hasAny(bare) && (familiar || announced || len(choices) > 2 && alternatives) {
			return choices
		}
	}
	return nil
}
