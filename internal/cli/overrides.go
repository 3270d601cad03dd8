package cli

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

// overrideFromEnvironment applies DOGWOOD_* variables, such as DOGWOOD_AUDIT_DIR
// for audit.dir. An empty variable counts as unset. Only operational settings are
// listed here: nothing outside the files may change a decision.
func overrideFromEnvironment(s *settings.Settings) error {
	// The flag is --listen, so people guess the shorter name too.
	s.Server.Listen = cmp.Or(os.Getenv("DOGWOOD_LISTEN"), s.Server.Listen)
	texts := map[string]*string{
		"DOGWOOD_AUDIT_DIR":         &s.Audit.Dir,
		"DOGWOOD_AUDIT_ARCHIVE":     &s.Audit.Archive,
		"DOGWOOD_SERVER_LISTEN":     &s.Server.Listen,
		"DOGWOOD_SERVER_PUBLIC_URL": &s.Server.PublicURL,
		"DOGWOOD_SERVER_TLS_CERT":   &s.Server.TLSCert,
		"DOGWOOD_SERVER_TLS_KEY":    &s.Server.TLSKey,
		"DOGWOOD_STATE_URL":         &s.State.URL,
		"DOGWOOD_STATE_FILE":        &s.State.File,
		"DOGWOOD_TELEMETRY_OTLP":    &s.Telemetry.OTLP,
	}
	if jwt := s.Auth.JWT; jwt != nil {
		texts["DOGWOOD_AUTH_JWT_ISSUER"] = &jwt.Issuer
		if audiences := os.Getenv("DOGWOOD_AUTH_JWT_AUDIENCE"); audiences != "" {
			jwt.Audiences = strings.Split(audiences, ",")
		}
		if jwt.JWKSURL != "" {
			texts["DOGWOOD_AUTH_JWT_JWKS_URL"] = &jwt.JWKSURL
		}
	}
	for name, setting := range texts {
		*setting = cmp.Or(os.Getenv(name), *setting)
	}
	for name, setting := range map[string]*time.Duration{
		"DOGWOOD_SERVER_READ_TIMEOUT":  &s.Server.ReadTimeout,
		"DOGWOOD_SERVER_DRAIN_TIMEOUT": &s.Server.DrainTimeout,
	} {
		text := os.Getenv(name)
		if text == "" {
			continue
		}
		duration, err := source.ParseDuration(text)
		if err != nil || duration <= 0 {
			return fmt.Errorf("%s is %q; write a length of time, like 30s", name, text)
		}
		*setting = duration
	}
	return nil
}
