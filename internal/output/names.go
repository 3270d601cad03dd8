package output

import (
	"slices"
	"strings"
)

// A label is the name that goes with a value: its JSON key, its table's column, or the word before it in text.
// This file classifies labels.

// words splits a name at punctuation, digits and changes of case: apiKey_V2 is api, key, v, 2.
func words(name string) []string {
	isUpper := func(c byte) bool { return c-'A' < 26 }
	var found []string
	start := 0
	for at := 0; at <= len(name); at++ {
		before, c, next := byteAt(name, at-1), byteAt(name, at), byteAt(name, at+1)
		separates := !isAlnum(c) && c < 0x80
		endsAcronym := next-'a' < 26 && name[at+1:] != "s" // APIKey, but not IDs
		if separates || isDigit(c) != isDigit(before) || isUpper(c) && (!isUpper(before) || endsAcronym) {
			if start < at {
				found = append(found, lower(name[start:at]))
			}
			if start = at; separates {
				start++
			}
		}
	}
	return found
}

// squeezed is a name without case or punctuation, so that "ID Card" equals id_card.
func squeezed(name string) string { return strings.Join(words(name), "") }

func oneOf(list string) func(string) bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(list) {
		set[word] = true
	}
	return func(word string) bool { return set[word] }
}

// withoutLast drops trailing numbers, and trailing words that drop matches. It always keeps the first word.
func withoutLast(words []string, drop func(string) bool) []string {
	for len(words) > 1 && (drop(words[len(words)-1]) || isDigit(words[len(words)-1][0])) {
		words = words[:len(words)-1]
	}
	return words
}

// maxLabel is the maximum length of a label, in bytes.
const maxLabel = 80

// credential is the kind of secret that a label suggests. The kind determines how random the value must look to be masked.
type credential int

const (
	noCredential credential = iota
	anyPassword             // people choose it, so it can be any text
	anyKey                  // a key, which is a single word
	randomToken             // the name is used for other things too, so it must look random
)

// credentialCues has a substring of every name that credentialNamed accepts. "pass"
// is not a cue by itself, because it is part of common words such as "passenger".
var credentialCues = []string{
	"passw", "passph", "passc", "pass_", "pass-", `pass"`, "pass'", `pass\`, "pass=", "pass:", "pass ", "pass,", "pass>",
	"pwd", "secret", "token", "key", "密码", "口令", "密钥",
}

func mayNameCredential(label string, seen signals) bool {
	return seen&credentialCue != 0 || strings.EqualFold(label[max(len(label)-len("pass"), 0):], "pass")
}

var (
	isVariant    = oneOf("v prod production dev test staging live old new confirm confirmation hash plain base b value string")
	isAboutOne   = oneOf("has is use forgot show err error invalid missing prompt label existing")
	isPagingWord = oneOf("next page paging pagination cursor continuation continue marker after before prev previous resume sync delta skip scroll start starting bookmark")

	namesPassword = endsWith("password passwd passphrase passcode pwd 密码 口令 dbpass databasepass mysqlpass pgpass postgrespass redispass mongopass " +
		"rabbitmqpass smtppass mailpass ftppass sshpass ldappass adminpass rootpass userpass authpass defaultpass storepass keypass")
	namesKey   = endsWith("secret 密钥 apikey secretkey secretaccesskey sharedaccesskey accesstoken refreshtoken authtoken apitoken bearertoken bottoken")
	namesToken = endsWith("passwords secrets apikeys privatekey accesskey accountkey appkey authkey signingkey encryptionkey masterkey licensekey subscriptionkey " +
		"idtoken sessiontoken securitytoken privatetoken secrettoken personaltoken admintoken servicetoken usertoken apptoken jwttoken githubtoken gitlabtoken slacktoken vaulttoken")
)

func endsWith(list string) func(string) bool {
	endings := strings.Fields(list)
	return func(name string) bool {
		return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(name, ending) })
	}
}

func credentialNamed(label string) credential {
	if len(label) > maxLabel || !mayNameCredential(label, detect(label)) {
		return noCredential
	}
	parts := withoutLast(words(label), isVariant)
	switch name := strings.Join(parts, ""); {
	case isAboutOne(parts[0]), label == "PWD", label == "OLDPWD": // PWD and OLDPWD are a shell's working directories.
		return noCredential
	case namesPassword(name):
		return anyPassword
	case namesKey(name), label == "pass": // In capitals, PASS is a test's verdict.
		return anyKey
	case slices.ContainsFunc(parts, isPagingWord):
		return noCredential
	case namesToken(name), name == "token", name == "tokens", isVariable(label) && strings.HasSuffix(name, "token"):
		return randomToken
	}
	return noCredential
}

// isVariable reports whether a name is written as environment variables are.
func isVariable(name string) bool { return name == strings.ToUpper(name) && name != lower(name) }

var (
	isNumbering  = oneOf("number numbers num no nr code")
	isPersonal   = oneOf("card cards cc pan credit debit visa mastercard amex national citizen resident identity person tax taxpayer social ssn gov government cn")
	isIdentifier = oneOf("id ids uid uuid guid pk snowflake order orders invoice tracking shipment ticket transaction ref reference serial sku ean gtin barcode imei " +
		"seq sequence offset cursor token nonce seed hash checksum version timestamp ts at ns us nanos micros size bytes count total amount")
)

// ruledOut returns the patterns that a value with this label could match only by chance.
// For example, one id in ten passes a card's checksum, and a paging token can be a JWT.
func ruledOut(label string) (kinds kind) {
	parts := withoutLast(words(label), isNumbering)
	if len(parts) == 0 || len(label) > maxLabel || slices.ContainsFunc(parts, isPersonal) {
		return 0
	}
	if slices.ContainsFunc(parts, isPagingWord) && credentialNamed(label) == noCredential {
		kinds = webToken
	}
	switch last := parts[len(parts)-1]; {
	case len(parts) == 1 && last == "id": // A plain "id" may be a person's national id, so those patterns still apply.
		kinds |= card
	case isIdentifier(last):
		kinds |= card | chineseID | socialSecurity
	}
	return kinds
}

// labelBefore returns the name that text has just before an offset, as in name: "…" or name=….
func labelBefore(text string, at int) string {
	before := strings.TrimRight(text[max(at-maxLabel, 0):at], " \t:=>#\"'\\[(/_-")
	return before[len(strings.TrimRightFunc(before, inName)):]
}
