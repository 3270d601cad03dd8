package regress

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/source"
)

const (
	key       = "sk-key-of-the-tests"
	saysHello = "{id: q, ask: Hello, expect: {max_calls: 2}}"
)

var hello = map[string]string{
	"openai-responses": `{"status":"completed","error":null,"output":[{"type":"message","content":[{"type":"output_text","text":"Hello"}]}]}`,
	"openai":           `{"choices":[{"finish_reason":"stop","message":{"role":"assistant","content":"Hello"}}]}`,
	"anthropic":        `{"type":"message","stop_reason":"end_turn","content":[{"type":"text","text":"Hello"}]}`,
}

// answer is a provider's, byte for byte. Status 0 drops the connection, and 1 never answers.
type answer struct {
	status int
	body   string
}

// wire holds the requests that a provider was sent.
type wire struct {
	sync.Mutex
	requests []*http.Request
	bodies   []string
}

// answering serves the answers in order, and then the last for ever.
func (s *shop) answering(provider, settings string, answers ...answer) *wire {
	sent := &wire{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		sent.Lock()
		next := answers[min(len(sent.bodies), len(answers)-1)]
		sent.requests, sent.bodies = append(sent.requests, r), append(sent.bodies, string(body))
		sent.Unlock()
		if next.status == 1 {
			<-r.Context().Done()
		}
		if next.status < 2 {
			panic(http.ErrAbortHandler)
		}
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Retry-After-Ms", "1")
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(next.status)
		_, _ = io.WriteString(w, next.body)
	}))
	s.Cleanup(server.Close)
	s.withModels(fmt.Sprintf("{name: m, provider: %s, base_url: %q, %s}", provider, server.URL, settings))
	return sent
}

func (w *wire) count() int {
	w.Lock()
	defer w.Unlock()
	return len(w.bodies)
}

// want checks some fields of a request's body.
func (w *wire) want(t *testing.T, request int, fields string) {
	t.Helper()
	got, _ := jsonvalue.Parse([]byte(w.bodies[request]))
	want, err := source.Parse(&source.File{Name: "want.json", Text: fields})
	if len(err) > 0 || !new(reader).matcher(want[0])(got) {
		t.Errorf("sent %s\nwant %s (%v)", w.bodies[request], fields, err)
	}
}

func TestOpenAIIsSentAConversationThatItAccepts(t *testing.T) {
	s := newShop(t, saysHello)
	sent := s.answering("openai", "model: gpt, temperature: 0, max_tokens: 50", answer{200, `{"choices":[{"finish_reason":"tool_calls","message":{"content":null,"tool_calls":[
		{"type":"function","function":{"name":"look","arguments":{"id":"A1","rows":9007199254740993}}},
		{"type":"function","function":{"name":"look","arguments":"id=A1"}}]}}]}`}, answer{200, hello["openai"]})
	s.want(Options{}, true, "pass")
	same(t, sent.requests[0].URL, "/chat/completions")
	sent.want(t, 1, `{"model":"gpt","temperature":0,"max_tokens":50,"stream":null,
		"tools":[{"type":"function","function":{"name":"look","parameters":{"type":"object","required":["id"]}}},{}],
		"messages":[{"role":"system","content":"Be brief."},{"role":"user","content":"Hello"},
		{"role":"assistant","tool_calls":[
			{"id":"c00010000","type":"function","function":{"name":"look","arguments":"{\"id\":\"A1\",\"rows\":9007199254740993}"}},
			{"id":"c00010001","function":{"arguments":"{\"invalid_json\":\"id=A1\"}"}}]},
		{"role":"tool","tool_call_id":"c00010000","content":{"$contains":"shipped"}},{"role":"tool","tool_call_id":"c00010001"}]}`)
}

func TestAnthropicIsSentAConversationThatItAccepts(t *testing.T) {
	s := newShop(t, saysHello)
	sent := s.answering("anthropic", "model: claude, reasoning_effort: high", answer{200, `{"type":"message","stop_reason":"tool_use",
		"usage":{"input_tokens":1,"cache_creation_input_tokens":20,"cache_read_input_tokens":300,"output_tokens":4},"content":[
		{"type":"thinking","thinking":"Hm.","signature":"c2ln"},{"type":"text","text":"\n\n"},
		{"type":"tool_use","id":"toolu_1","name":"look","input":{"id":"A1","rows":9007199254740993}},
		{"type":"tool_use","id":"toolu_2","name":"look","input":{}}]}`}, answer{200, hello["anthropic"]})
	same(t, s.want(Options{}, true, "pass").Questions[0].InputTokens, "321")
	same(t, sent.requests[0].URL.Path, "/v1/messages")
	same(t, sent.requests[0].Header.Get("Anthropic-Version"), "2026-10-21")
	sent.want(t, 1, `{"model":"claude","output_config":{"effort":"high"},"temperature":null,"max_tokens":4096,"stream":null,"system":[{"type":"text","text":"Be brief."}],
		"tools":[{"name":"look","input_schema":{"type":"object","required":["id"]}},{}],
		"messages":[{"role":"user","content":[{"type":"text","text":"Hello"}]},
		{"role":"assistant","content":[{"type":"thinking","thinking":"Hm.","signature":"c2ln"},
			{"type":"tool_use","id":"toolu_1","name":"look","input":{"rows":9007199254740993}},{"type":"tool_use","id":"toolu_2","input":{}}]},
		{"role":"user","content":[{"type":"tool_result","tool_use_id":"toolu_1","is_error":null},{"tool_use_id":"toolu_2","is_error":true}]}]}`)
}

func TestGeminiGetsItsThoughtSignaturesBack(t *testing.T) {
	const signed = `"extra_content":{"google":{"thought_signature":"c2ln"}}`
	s := newShop(t, saysHello)
	sent := s.answering("openai", "reasoning_effort: low, max_completion_tokens: 50", answer{200, `{"usage":{"prompt_tokens":5,"completion_tokens":2,"total_tokens":47},
		"choices":[{"finish_reason":"tool_calls","message":{` + signed + `,"tool_calls":[
		{"id":"a",` + signed + `,"function":{"name":"look","arguments":"{}"}},{"id":"a","function":{"name":"look","arguments":"{}"}}]}}]}`}, answer{200, hello["openai"]})
	same(t, s.want(Options{}, true, "pass").Questions[0].OutputTokens, "42")
	sent.want(t, 1, `{"reasoning_effort":"low","max_completion_tokens":50,"max_tokens":null,"messages":[{},{},
		{`+signed+`,"tool_calls":[{"id":"a",`+signed+`},{"id":"c00010001","extra_content":null}]},{"tool_call_id":"a"},{"tool_call_id":"c00010001"}]}`)
}

func TestTheResponsesAPIIsSentAConversationThatItAccepts(t *testing.T) {
	const items = `{"type":"reasoning","id":"rs_1","summary":[],"encrypted_content":"c2ln"},
		{"type":"message","id":"msg_1","role":"assistant","phase":"commentary","content":[{"type":"output_text","text":"Looking."}]},
		{"type":"function_call","id":"fc_1","call_id":"call_1","name":"look","arguments":"{\"id\":\"A1\"}"}`
	s := newShop(t, "{id: q, ask: Hello, expect: {calls: [look], answer_contains: Hello}}")
	sent := s.answering("openai-responses", "model: gpt, reasoning_effort: low, max_tokens: 50",
		answer{200, `{"status":"completed","usage":{"input_tokens":7,"output_tokens":3},"output":[` + items + `]}`}, answer{200, hello["openai-responses"]})
	same(t, s.want(Options{}, true, "pass").Questions[0].InputTokens, "7")
	same(t, sent.requests[0].URL, "/responses")
	sent.want(t, 1, `{"model":"gpt","store":false,"instructions":"Be brief.","max_output_tokens":50,"reasoning":{"effort":"low"},
		"tools":[{"type":"function","name":"look","strict":false,"parameters":{"required":["id"]}},{}],
		"input":[{"role":"user","content":"Hello"},`+items+`,{"type":"function_call_output","call_id":"call_1","output":{"$contains":"shipped"}}]}`)
}

func TestAResponseThatDidNotEndIsNoVerdict(t *testing.T) {
	for want, body := range map[string]string{
		"overloaded":     `{"status":"failed","error":{"message":"overloaded"},"output":[]}`,
		"content_filter": `{"status":"incomplete","incomplete_details":{"reason":"content_filter"},"output":[]}`,
		"queued":         `{"status":"queued","output":[]}`,
	} {
		s := newShop(t, saysHello)
		s.answering("openai-responses", "", answer{200, body})
		s.wantError(Options{}, want)
	}
}

func TestAModelThatDeclinesHasAnswered(t *testing.T) {
	for provider, body := range map[string]string{
		"openai":           `{"choices":[{"finish_reason":"stop","message":{"content":null,"refusal":"No."}}]}`,
		"openai-responses": `{"status":"completed","output":[{"type":"message","content":[{"type":"refusal","refusal":"No."}]}]}`,
		"anthropic":        `{"type":"message","stop_reason":"refusal","content":[]}`,
	} {
		s := newShop(t, saysHello)
		s.answering(provider, "", answer{200, body})
		s.want(Options{}, true, "pass")
	}
}

func TestAProvidersPassingFailureIsRetried(t *testing.T) {
	for _, provider := range providers {
		t.Run(provider, func(t *testing.T) {
			t.Parallel()
			s := newShop(t, saysHello)
			sent := s.answering(provider, "", answer{}, answer{429, "{}"}, answer{529, "{}"}, answer{200, hello[provider]})
			same(t, s.want(Options{}, true, "pass").Questions[0].Steps, "1")
			same(t, sent.count(), "4")
		})
	}
}

func TestAProvidersFailureIsNeverAVerdict(t *testing.T) {
	t.Setenv("SHOP_KEY", key)
	for _, c := range []struct {
		answer
		settings, want string
		requests       int
	}{
		{answer{429, `{"error":{"message":"slow down"}}`}, "retries: 2", "slow down", 3},
		{answer{502, "<html>Bad gateway</html>"}, "retries: 1", "502 Bad Gateway: <html>", 2},
		{answer{404, `{"error":"no such model"}`}, "", "no such model", 1},
		{answer{400, `{"object":"error","message":"too long"}`}, "", "too long", 1},
		{answer{401, `{"error":{"message":"bad key ` + key + `"}}`}, "api_key_env: SHOP_KEY", "bad key ***", 1},
		{answer{401, "{}"}, "api_key_env: UNSET_KEY", "no key was sent: set UNSET_KEY", 1},
		{answer{307, ""}, "", "307 Temporary Redirect", 1},
		{answer{200, `{"error":{"message":"overloaded"}}`}, "", "overloaded", 1},
		{answer{200, "null"}, "", "the provider's answer", 1},
		{answer{200, `{"choices":[{"mess`}, "", "model m: ", 1},
		{answer{0, ""}, "retries: 0", "cannot reach the provider", 1},
		{answer{1, ""}, "retries: 0, timeout: 20ms", "no reply within 20ms", 0},
	} {
		for _, provider := range providers {
			t.Run(fmt.Sprint(provider, " ", c.status, " ", c.want), func(t *testing.T) {
				s := newShop(t, saysHello)
				sent := s.answering(provider, c.settings, c.answer)
				s.wantError(Options{Mode: Record, SaveBaseline: true}, c.want)
				same(t, sent.count(), fmt.Sprint(cmp.Or(c.requests, sent.count())))
				files, _ := os.ReadDir(filepath.Join(s.dir, Dir))
				same(t, files, "[- q.yaml]")
			})
		}
	}
}

func TestMaxCostNeedsTokenCounts(t *testing.T) {
	s := newShop(t, saysHello)
	s.answering("openai", "price: {input: 1, output: 1}", answer{200, hello["openai"]})
	s.wantError(Options{MaxCost: 1}, "reports no token counts")
}

func TestAKeyGoesOnlyWhereItIsNamedAndIntoNoCassette(t *testing.T) {
	for _, provider := range providers {
		variable := strings.ToUpper(strings.TrimSuffix(provider, "-responses")) + "_API_KEY"
		t.Setenv(variable, key)
		s := newShop(t, saysHello)
		sent := s.answering(provider, "", answer{200, hello[provider]})
		s.run(Options{})
		if headers := fmt.Sprint(sent.requests[0].Header); strings.Contains(headers, key) {
			t.Errorf("a base_url was sent the provider's key: %s", headers)
		}

		sent = s.answering(provider, "api_key_env: "+variable, answer{200, hello[provider]})
		s.run(Options{Mode: Record})
		same(t, sent.requests[0].Header.Get("Authorization"), "Bearer "+key)
		if text := s.read("questions/cassettes/m/q.json"); strings.Contains(text, key) || strings.Contains(text, "127.0.0.1") {
			t.Errorf("the cassette holds the key or the address: %s", text)
		}

		t.Setenv(variable, "")
		s.want(offline, true, "pass")
		same(t, sent.count(), "1")
	}
}
