package cli

import (
	"fmt"
	"strings"
	"time"

	"github.com/spf13/viper"

	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

// overrideFromEnvironment applies DOGWOOD_* variables, such as DOGWOOD_AUDIT_DIR
// for audit.dir. Only operational settings are listed here: nothing outside the
// files may change a decision.
func overrideFromEnvironment(s *settings.Settings) error {
	env := viper.NewWithOptions(viper.EnvKeyReplacer(strings.NewReplacer(".", "_")))
	env.SetEnvPrefix("dogwood")
	env.AutomaticEnv()
	// The flag is --listen, so people guess the shorter name too.
	if err := env.BindEnv("server.listen", "DOGWOOD_LISTEN"); err != nil {
		return err
	}
	texts := map[string]*string{
		"audit.dir":         &s.Audit.Dir,
		"audit.archive":     &s.Audit.Archive,
		"server.listen":     &s.Server.Listen,
		"server.public_url": &s.Server.PublicURL,
		"server.tls.cert":   &s.Server.TLSCert,
		"server.tls.key":    &s.Server.TLSKey,
		"state.url":         &s.State.URL,
		"state.file":        &s.State.File,
		"telemetry.otlp":    &s.Telemetry.OTLP,
	}
	if jwt := s.Auth.JWT; jwt != nil {
		texts["auth.jwt.issuer"] = &jwt.Issuer
		if env.IsSet("auth.jwt.audience") {
			jwt.Audiences = strings.Split(env.GetString("auth.jwt.audience"), ",")
		}
		if jwt.JWKSURL != "" {
			texts["auth.jwt.jwks_url"] = &jwt.JWKSURL
		}
	}
	for key, setting := range texts {
		if env.IsSet(key) {
			*setting = env.GetString(key)
		}
	}
	for key, setting := range map[string]*time.Duration{
		"server.read_timeout":  &s.Server.ReadTimeout,
		"server.drain_timeout": &s.Server.DrainTimeout,
	} {
		if !env.IsSet(key) {
			continue
		}
		duration, err := source.ParseDuration(env.GetString(key))
		if err != nil || duration <= 0 {
			name := "DOGWOOD_" + strings.ToUpper(strings.ReplaceAll(key, ".", "_"))
			return fmt.Errorf("%s is %q; write a length of time, like 30s", name, env.GetString(key))
		}
		*setting = duration
	}
	return nil
}
