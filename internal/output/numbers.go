package output

import (
	"slices"
	"strings"
	"time"
)

// numberPattern is an identifier made of digits. In a layout # is a digit, X a
// digit or an X, and _ a space, dash or dot. Longer layouts come first.
type numberPattern struct {
	kind    kind
	layouts []string
	valid   func(digits string) bool
}

var numberPatterns = []numberPattern{
	{card, []string{
		"####_####_####_####_###", "####_####_####_####", "####_####_####_###",
		"####_######_#####", "####_######_####", "######_#############",
		"###################", "##################", "#################",
		"################", "###############", "##############",
	}, validCard},
	{chineseID, []string{"######_####_####_###X", "######_########_###X", "#################X"}, validChineseID},
	{socialSecurity, []string{"###-##-####", "### ## ####"}, validSSN},
	{phone, []string{"###_####_####", "86###########", "###########"}, validChineseMobile},
	{phone, []string{"(###)_###_####", "(###)###_####", "###_###_####"}, validAmericanPhone},
}

// findNumbers appends the matches of the number patterns that are on.
func findNumbers(spans []span, text string, kinds kind) []span {
	for at := 0; at < len(text); at++ {
		if c := text[at]; c != '(' && (!isDigit(c) || isDigit(byteAt(text, at-1))) || !digitsAhead(text, at) {
			continue
		}
		for _, pattern := range numberPatterns {
			if pattern.kind&kinds == 0 {
				continue
			}
			for _, layout := range pattern.layouts {
				if end := at + len(layout); fitsLayout(text[at:], layout) && pattern.accepts(text, at, end) {
					spans = append(spans, span{start: at, end: end, kind: pattern.kind})
					break
				}
			}
		}
	}
	return spans
}

// digitsAhead reports whether enough digits follow for any layout to match, so that short numbers are skipped quickly.
func digitsAhead(text string, at int) bool {
	digits := 0
	for _, c := range []byte(text[at:min(at+2*minDigits, len(text))]) {
		if isDigit(c) {
			digits++
		} else if !joinsDigits(c) {
			break
		}
	}
	return digits >= minDigits
}

func fitsLayout(text, layout string) bool {
	if len(text) < len(layout) {
		return false
	}
	for i := len(layout) - 1; i >= 0; i-- {
		c := text[i]
		fits := c == layout[i]
		switch layout[i] {
		case '#':
			fits = isDigit(c)
		case 'X':
			fits = isDigit(c) || c|0x20 == 'x'
		case '_':
			fits = isSeparator(c)
		}
		if !fits {
			return false
		}
	}
	return true
}

// accepts checks the digits, and that they are not part of something longer.
func (p numberPattern) accepts(text string, start, end int) bool {
	if text[start] != '(' && isDigit(byteAt(text, start-1)) || isDigit(byteAt(text, end)) {
		return false
	}
	if p.kind != chineseID && byteAt(text, start-1) == '.' && isDigit(byteAt(text, start-2)) {
		return false // These are the decimals of a fraction.
	}
	if p.kind == socialSecurity && (byteAt(text, start-1) == '-' && isDigit(byteAt(text, start-2)) ||
		byteAt(text, end) == '-' && isDigit(byteAt(text, end+1))) {
		return false // An SSN has no checksum, so a piece of a longer code would otherwise match.
	}
	digits := make([]byte, 0, end-start)
	for _, c := range []byte(text[start:end]) {
		if isAlnum(c) {
			digits = append(digits, c)
		}
	}
	return p.valid(borrow(digits)) && !inDigest(text, start, end)
}

// inDigest says whether the digits lie within a hash or a UUID.
func inDigest(text string, start, end int) bool {
	const shortest, reach = 32, 64
	hex := func(c byte) bool { return isDigit(c) || (c|0x20)-'a' < 6 || c == '-' }
	from, to := start, end
	for start-from < reach && hex(byteAt(text, from-1)) {
		from--
	}
	for to-end < reach && hex(byteAt(text, to)) {
		to++
	}
	token := text[from:to]
	dashes := strings.Count(token, "-")
	return (dashes == 0 && len(token) >= shortest || dashes == 4 && len(token) == 36) && strings.ContainsAny(token, "abcdefABCDEF")
}

// issuers holds the ranges of each card network's first four digits.
var issuers = []struct {
	from, to string
	lengths  []int
}{
	{"4000", "4999", []int{16, 19}},         // Visa
	{"5000", "5899", []int{16}},             // Mastercard, Maestro
	{"2200", "2204", []int{16}},             // Mir
	{"2221", "2720", []int{16}},             // Mastercard
	{"3400", "3499", []int{15}},             // American Express
	{"3700", "3799", []int{15}},             // American Express
	{"3000", "3059", []int{14, 16}},         // Diners Club
	{"3600", "3699", []int{14, 16}},         // Diners Club
	{"3800", "3999", []int{14, 16}},         // Diners Club
	{"3528", "3589", []int{16, 19}},         // JCB
	{"6000", "6799", []int{16, 17, 18, 19}}, // UnionPay, Discover, RuPay, Maestro
	{"9558", "9559", []int{19}},             // older Chinese debit cards
}

func validCard(digits string) bool {
	for _, issuer := range issuers {
		if prefix := digits[:4]; prefix >= issuer.from && prefix <= issuer.to && slices.Contains(issuer.lengths, len(digits)) {
			return luhn(digits)
		}
	}
	return false
}

func luhn(digits string) bool {
	sum := 0
	for i := range len(digits) {
		digit := int(digits[len(digits)-1-i] - '0')
		if i%2 == 1 {
			digit = digit*2%10 + digit/5
		}
		sum += digit
	}
	return sum%10 == 0
}

// validChineseID checks the region, the date of birth and the ISO 7064
// MOD 11-2 check character.
func validChineseID(digits string) bool {
	if digits[0] == '0' || digits[1] == '0' || digits[6:10] < "1900" || digits[6:10] > "2099" {
		return false
	}
	sum := 0
	for _, c := range []byte(digits[:17]) {
		sum = (sum + int(c-'0')) * 2 % 11
	}
	if "10x98765432"[sum] != digits[17]|0x20 {
		return false
	}
	_, err := time.Parse("20060102", digits[6:14])
	return err == nil
}

func validSSN(digits string) bool {
	area, group, serial := digits[:3], digits[3:5], digits[5:]
	return area != "000" && area != "666" && area < "900" && group != "00" && serial != "0000"
}

func validChineseMobile(digits string) bool {
	digits = digits[len(digits)-11:]
	return digits[0] == '1' && digits[1] >= '3'
}

func validAmericanPhone(digits string) bool { return digits[0] >= '2' }
