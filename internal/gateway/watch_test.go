package gateway

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

func TestOnlyWhatALoadReadsIsWatched(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "team")
	// Every file is saved by rename, and with the same time.
	save := func(name, text string) {
		path, temporary := filepath.Join(dir, name), filepath.Join(dir, ".saving")
		err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(temporary, []byte(text), 0o600),
			os.Chtimes(temporary, time.Unix(1, 0), time.Unix(1, 0)), os.Rename(temporary, path))
		if err != nil {
			t.Fatal(err)
		}
	}
	save("contracts/a.yaml", "{name: a, version: 1, description: A., permission: read, input_schema: {type: object, properties: {n: {$ref: ../schemas/n.json}}}}")
	save("schemas/n.json", `{"maximum": 500}`)
	save("staging.yaml", "vars: {env: a}")
	config := Config{Dir: dir, Configs: []string{filepath.Join(dir, "staging.yaml")}, Override: func(*settings.Settings) error { return nil }}
	for _, c := range []struct {
		name, text string
		noticed    bool
	}{
		{"gateway.log", "reloaded", false},
		{"contracts/.a.yaml.swp", "", false},
		{"traces/today.jsonl", "{}", false},
		{"schemas/n.json", `{"maximum": 900}`, true},
		{"staging.yaml", "vars: {env: b}", true},
		{"policies/new/a.cedar", "", true},
		{"policies/new/b.cedar", "", true},
		{"../rules/dogwood.yaml", "version: 1", false},
		{"dogwood.yaml", "extends: [../rules]", true},
		{"../rules/policies/a.cedar", "", true},
		{"../rules/policies/a.cedar", "// edited", true},
		{"stop.cedar", "", true},
		{"dogwood.lock", "", true},
	} {
		before := config.load()
		if before.err != nil {
			t.Fatal(before.err)
		}
		save(c.name, c.text)
		if noticed := !before.files.equal(before.files.again()); noticed != c.noticed {
			t.Errorf("%s: noticed is %v", c.name, noticed)
		}
	}
}
