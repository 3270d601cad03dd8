package cli

import (
	"strings"

	"github.com/spf13/viper"

	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// overrideFromEnvironment applies DOGWOOD_* variables, such as DOGWOOD_AUDIT_DIR
// for audit.dir. Only operational settings are listed here: nothing outside the
// files may change a decision.
func overrideFromEnvironment(s *workspace.Settings) error {
	env := viper.NewWithOptions(viper.EnvKeyReplacer(strings.NewReplacer(".", "_")))
	env.SetEnvPrefix("dogwood")
	env.AutomaticEnv()
	for key, setting := range map[string]*string{
		"audit.dir":      &s.Audit.Dir,
		"audit.archive":  &s.Audit.Archive,
		"state.url":      &s.State.URL,
		"state.file":     &s.State.File,
		"telemetry.otlp": &s.Telemetry.OTLP,
	} {
		if env.IsSet(key) {
			*setting = env.GetString(key)
		}
	}
	return nil
}
