package source

import "strings"

// pastNodeLimit returns the offset at which YAML text has more than maxNodes nodes, or -1.
// The library builds a whole document, at 330 bytes a node, before its nodes can be counted.
// This count may fall short, so the exact one is still made afterwards.
func pastNodeLimit(text string) int {
	if len(text) <= maxNodes { // Each node takes a byte.
		return -1
	}
	var values, indicators, flow, lineStart int // An indicator stands for a value that may be empty.
	atStart := true                             // of a node
	for at := 0; at < len(text); at++ {
		c, rest := text[at], text[at+1:]
		spaced := rest == "" || strings.IndexByte(" \t\n", rest[0]) >= 0
		switch {
		case c == '\n':
			atStart, lineStart = atStart || flow == 0, at+1
		case c == ' ' || c == '\t':
		case c == '#' && (at == lineStart || text[at-1] == ' '):
			at += lengthBefore(rest, "\n")
		case c == ':' && spaced, (c == '-' || c == '?') && atStart && spaced:
			indicators, atStart = indicators+1, true
		case flow > 0 && c == ',':
			atStart = true
		case flow > 0 && (c == ']' || c == '}'):
			flow, atStart = flow-1, false
		case flow > 0 && c == ':' && text[at-1] == '"':
			atStart = true
		case !atStart:
		case c == '&' || c == '!':
			at += lengthBefore(rest, " \n,]}")
		case c == '[' || c == '{':
			values, flow = values+1, flow+1
		default:
			values, atStart = values+1, false
			switch c {
			case '"', '\'':
				at += quotedLength(rest, c)
			case '|', '>':
				at += blockLength(rest, indentOf(text[lineStart:]))
			}
		}
		if max(values, indicators) > maxNodes {
			return at
		}
	}
	return -1
}

func lengthBefore(text, anyOf string) int {
	if at := strings.IndexAny(text, anyOf); at >= 0 {
		return at
	}
	return len(text)
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }

// quotedLength measures text up to and with its closing quote.
func quotedLength(text string, quote byte) int {
	at := 0
	for ; at < len(text); at++ {
		if quote == '"' && text[at] == '\\' || quote == '\'' && strings.HasPrefix(text[at:], "''") {
			at++
		} else if text[at] == quote {
			break
		}
	}
	return at + 1
}

// blockLength measures the rest of a line, and the lines after it that are blank or indented further.
func blockLength(text string, indent int) int {
	end := lengthBefore(text, "\n")
	for end < len(text) {
		line := text[end+1:][:lengthBefore(text[end+1:], "\n")]
		if indentOf(line) <= indent && indentOf(line) < len(line) {
			break
		}
		end += 1 + len(line)
	}
	return end
}
