package state

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/gomodule/redigo/redis"

	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

func openValkey(config settings.State, dir string) (*valkey, error) {
	server, err := parseValkeyURL(config.URL)
	if err != nil {
		return nil, err
	}
	database, err := strconv.Atoi(cmp.Or(strings.Trim(server.Path, "/"), "0"))
	if err != nil {
		return nil, errors.New("the url's path is not a database number, such as /0")
	}
	limits, err := parseLimits(server.RawQuery)
	if err != nil {
		return nil, err
	}
	encrypted, security := server.Scheme == "rediss" || server.Scheme == "valkeys", new(tls.Config)
	if config.CAFile != "" {
		if !encrypted {
			return nil, errors.New("ca_file is set, but the url does not start with rediss://, so nothing would be encrypted")
		}
		if security.RootCAs, err = readAuthorities(config.CAFile, dir); err != nil {
			return nil, fmt.Errorf("ca_file: %w", err)
		}
	}
	name, err := settings.ExpandVariables(cmp.Or(config.Prefix, "dogwood"))
	if err != nil {
		return nil, fmt.Errorf("prefix: %w", err)
	}
	password, _ := server.User.Password()
	client := newClient(net.JoinHostPort(server.Hostname(), cmp.Or(server.Port(), "6379")), limits,
		redis.DialUsername(server.User.Username()), redis.DialPassword(password), redis.DialDatabase(database),
		redis.DialUseTLS(encrypted), redis.DialTLSConfig(security))
	prefix := fmt.Sprintf("%s:v%d:", name, valkeyVersion)
	return &valkey{client: client, entries: prefix + "e:", indexes: prefix + "i:", buckets: prefix + "b:"}, nil
}

func parseValkeyURL(address string) (*url.URL, error) {
	address, err := settings.ExpandVariables(address)
	if err != nil {
		return nil, err
	}
	parsed, err := settings.ParseServerURL(strings.TrimSpace(address), settings.StateSchemes...)
	if err == nil && (parsed.Fragment != "" || strings.Contains(parsed.Path+parsed.RawQuery, "@")) {
		err = errors.New("the url has an @ or a # after its host")
	}
	if err != nil {
		return nil, fmt.Errorf("%w; in a password, write / ? # and %% as %%2F %%3F %%23 and %%25", err)
	}
	return parsed, nil
}

// parseLimits reads the url's options. It refuses others, because ignoring one such
// as db=1 would silently use another database, which has none of the totals.
func parseLimits(query string) (clientLimits, error) {
	limits := defaultLimits
	options, err := url.ParseQuery(query)
	valid := err == nil
	for name := range options {
		switch value := options.Get(name); name {
		case "dial_timeout":
			limits.dialTimeout = parseTimeout(value)
		case "read_timeout":
			limits.readTimeout = parseTimeout(value)
		case "pool_size":
			limits.poolSize, err = strconv.Atoi(value)
		default:
			valid = false
		}
	}
	if !valid || err != nil || limits.dialTimeout <= 0 || limits.readTimeout <= 0 || limits.poolSize <= 0 {
		return limits, errors.New("the url takes only these options, each above zero: ?dial_timeout=3s&read_timeout=5s&pool_size=64")
	}
	return limits, nil
}

// parseTimeout takes a bare number for seconds. It returns zero for what is not a length of time.
func parseTimeout(text string) time.Duration {
	if _, err := strconv.Atoi(text); err == nil {
		text += "s"
	}
	timeout, _ := time.ParseDuration(text)
	return timeout
}

func readAuthorities(path, dir string) (*x509.CertPool, error) {
	path, err := resolve(path, dir)
	if err != nil {
		return nil, err
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(source.Decode(file))
	if err != nil {
		return nil, err
	}
	authorities := x509.NewCertPool()
	if !authorities.AppendCertsFromPEM(text) {
		return nil, fmt.Errorf("%s holds no PEM certificate", path)
	}
	return authorities, nil
}
