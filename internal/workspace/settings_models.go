package workspace

import "github.com/dogwood-cli/dogwood/internal/source"

// Model is a language model that regress can ask.
type Model struct {
	Name      string
	Provider  string
	BaseURL   string
	Model     string
	APIKeyEnv string
}

func readModels(r *source.Reader, list *source.Node) []Model {
	var models []Model
	for _, n := range named(r, list, "name", "provider", "base_url", "model", "api_key_env") {
		models = append(models, Model{
			Name:      r.String(n.Get("name")),
			Provider:  r.Choice(n.Get("provider"), "openai", "openai", "anthropic"),
			BaseURL:   r.String(n.Get("base_url")),
			Model:     r.String(n.Get("model")),
			APIKeyEnv: r.String(n.Get("api_key_env")),
		})
	}
	return models
}
