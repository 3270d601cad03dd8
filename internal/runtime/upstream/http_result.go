package upstream

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"fmt"
	"mime"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	textencoding "golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/runtime"
)

// replyFrom turns an HTTP body into a reply. An object or a list is treated as JSON whatever its Content-Type, so
// that masks find its fields. For the same reason, a body that claims to be JSON or text and is not is refused.
func replyFrom(response *http.Response, body []byte) (runtime.Reply, error) {
	media := mediaType(response)
	family, _, _ := strings.Cut(media, "/")
	isJSON := media == "application/json" || strings.HasSuffix(media, "+json")
	isText := isJSON || family == "text" || strings.HasSuffix(media, "xml")
	if !isText && len(body) > 0 && (family == "image" || family == "audio") {
		return binaryReply(body, media, jsonvalue.Object{"type": family, "mimeType": media, "data": base64.StdEncoding.EncodeToString(body)}), nil
	}
	decoded, err := decodeBody(response, body)
	if err != nil && isText {
		return runtime.Reply{}, err
	} else if err != nil || !isText && bytes.IndexByte(decoded, 0) >= 0 {
		media = cmp.Or(media, "application/octet-stream")
		file := jsonvalue.Object{"uri": "dogwood:result", "mimeType": media, "blob": base64.StdEncoding.EncodeToString(body)}
		return binaryReply(body, media, jsonvalue.Object{"type": "resource", "resource": file}), nil
	}
	text := jsonvalue.Raw(bytes.TrimSpace(decoded))
	switch {
	case len(text) == 0:
		return runtime.Reply{Result: jsonvalue.Raw("null")}, nil
	case (isJSON || text[0] == '{' || text[0] == '[') && compact(&text):
		return runtime.Reply{Result: text}, nil
	case isJSON:
		return runtime.Reply{}, errNotJSON
	}
	return runtime.Reply{Result: jsonvalue.Quote(string(decoded))}, nil
}

func binaryReply(body []byte, media string, part jsonvalue.Object) runtime.Reply {
	return runtime.Reply{Result: jsonvalue.Quote(fmt.Sprintf("%s, %d bytes", media, len(body))), Content: jsonvalue.Encode([]any{part})}
}

// decodeBody turns a body into UTF-8 by the charset that it declares.
func decodeBody(response *http.Response, body []byte) ([]byte, error) {
	_, parameters, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	charset := cmp.Or(parameters["charset"], "utf-8")
	encoding, err := htmlindex.Get(charset)
	if err != nil {
		return nil, unusable(fmt.Sprintf("The tool's answer is in the charset %.40q, which the gateway cannot read.", charset))
	}
	decoder := transform.Transformer(encoding.NewDecoder())
	if encoding == unicode.UTF8 {
		decoder = textencoding.UTF8Validator // The decoder would silently replace invalid UTF-8.
	}
	if body, _, err = transform.Bytes(unicode.BOMOverride(decoder), body); err != nil {
		return nil, unusable("The tool's answer is not UTF-8, and declares no other charset.")
	}
	return body, nil
}

// compact is jsonvalue.Compact for what a server wrote. Half of a surrogate pair,
// which JavaScript leaves when it cuts a text through an emoji, becomes U+FFFD.
func compact(text *jsonvalue.Raw) bool {
	return jsonvalue.Compact(text) || text.Format(jsontext.AllowInvalidUTF8(true)) == nil && jsonvalue.Compact(text)
}
