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
	client := newClient(net.JoinHostPort(server.Hostname(), cmp.Or(server.Port(), "6379")),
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
	// Ignoring an option such as ?db=1 would silently use another database, which has none of the totals.
	if parsed.RawQuery != "" {
		return nil, errors.New("the url takes no options after a ?; write it as redis://[user:password@]host[:port][/db]")
	}
	return parsed, nil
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
