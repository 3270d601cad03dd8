package settings

import (
	"cmp"
	"math"
	"time"

	"github.com/dogwood-cli/dogwood/internal/lazy"
	"github.com/dogwood-cli/dogwood/internal/source"
)

// The APIs that a model can be reached through.
const (
	OpenAI          = "openai"
	OpenAIResponses = "openai-responses"
	Anthropic       = "anthropic"
)

// Model is a language model that regress can ask.
type Model struct {
	Name      string
	Provider  string
	BaseURL   string // empty: the provider's own
	Model     string
	APIKeyEnv string

	Temperature     *float64 // nil: not sent, since some models refuse any
	MaxTokens       int      // of one reply; 0: not set
	CompletionLimit bool     // MaxTokens was written as max_completion_tokens
	ReasoningEffort string   // empty: not sent
	Timeout         time.Duration
	Retries         int
	Price           *Price // nil: not known
}

// Price is what a million tokens cost, in the user's currency.
type Price struct{ Input, Output float64 }

var variableName = lazy.Regexp(`^[A-Za-z_][A-Za-z0-9_]*$`)

func readModels(r *source.Reader, list *source.Node) []Model {
	var models []Model
	for _, n := range named(r, list, "name", "provider", "base_url", "model", "api_key_env", "temperature",
		"max_tokens", "max_completion_tokens", "reasoning_effort", "timeout", "retries", "price") {
		name := r.String(n.Get("name"))
		model := Model{
			Name:      name,
			Provider:  r.Choice(n.Get("provider"), OpenAI, OpenAI, OpenAIResponses, Anthropic),
			BaseURL:   r.String(n.Get("base_url")),
			Model:     cmp.Or(r.String(n.Get("model")), name),
			APIKeyEnv: r.String(n.Get("api_key_env")),
			MaxTokens: r.Int(n.Get("max_tokens"), 0, 1),
			Timeout:   r.Duration(n.Get("timeout"), 5*time.Minute),
			Retries:   r.Int(n.Get("retries"), 3, 0),

			ReasoningEffort: r.Choice(n.Get("reasoning_effort"), "", "none", "minimal", "low", "medium", "high", "xhigh", "max"),
		}
		if limit := n.Get("max_completion_tokens"); !limit.Absent() {
			if model.MaxTokens > 0 {
				r.Fail(limit.Pos, "invalid-value", "max_tokens and max_completion_tokens are two names of one limit", "keep the one that the server knows")
			}
			model.MaxTokens, model.CompletionLimit = r.Int(limit, 0, 1), true
		}
		if model.APIKeyEnv != "" && !variableName.MatchString(model.APIKeyEnv) {
			r.Fail(n.Get("api_key_env").Pos, "invalid-value", "api_key_env is not the name of a variable", "write a name such as OPENAI_API_KEY, and keep the key out of this file")
		}
		if temperature := n.Get("temperature"); !temperature.Absent() {
			model.Temperature = new(r.Float(temperature, 0, 0, 2))
		}
		if price := n.Get("price"); r.Map(price, "input", "output") && r.Require(price, "input", "output") {
			model.Price = &Price{r.Float(price.Get("input"), 0, 0, math.Inf(1)), r.Float(price.Get("output"), 0, 0, math.Inf(1))}
		}
		models = append(models, model)
	}
	return models
}
