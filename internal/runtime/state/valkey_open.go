package state

import (
	"cmp"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
	"github.com/redis/go-redis/v9/maintnotifications"

	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

const poolSize = 32

// quiet stops the client from printing on standard error what it also returns.
var quiet = sync.OnceFunc(logging.Disable)

func openValkey(config settings.State, dir string) (*valkey, error) {
	options, err := valkeyOptions(config.URL)
	if err != nil {
		return nil, err
	}
	if config.CAFile != "" {
		if options.TLSConfig == nil {
			return nil, errors.New("ca_file is set, but the url does not start with rediss://, so nothing would be encrypted")
		}
		if options.TLSConfig.RootCAs, err = readAuthorities(config.CAFile, dir); err != nil {
			return nil, fmt.Errorf("ca_file: %w", err)
		}
	}
	name, err := settings.ExpandVariables(cmp.Or(config.Prefix, "dogwood"))
	if err != nil {
		return nil, fmt.Errorf("prefix: %w", err)
	}
	quiet()
	prefix := fmt.Sprintf("%s:v%d:", name, valkeyVersion)
	return &valkey{client: redis.NewClient(options), entries: prefix + "e:", indexes: prefix + "i:", buckets: prefix + "b:"}, nil
}

func valkeyOptions(address string) (*redis.Options, error) {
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
	parsed.Scheme = strings.Replace(parsed.Scheme, "valkey", "redis", 1)
	options, err := redis.ParseURL(parsed.String())
	if err != nil {
		return nil, err
	}
	options.MaxRetries = -1 // whatever the URL says: see Commit
	options.DialerRetries = 1
	options.DialTimeout = cmp.Or(options.DialTimeout, time.Second)
	options.ReadTimeout = cmp.Or(options.ReadTimeout, 2*time.Second)
	options.PoolTimeout = cmp.Or(options.PoolTimeout, 2*time.Second)
	options.PoolSize = cmp.Or(options.PoolSize, poolSize)
	options.ContextTimeoutEnabled = true
	// Nothing here needs more than the oldest protocol, or a greeting beyond the password.
	options.Protocol, options.DisableIdentity = 2, true
	options.MaintNotificationsConfig = &maintnotifications.Config{Mode: maintnotifications.ModeDisabled}
	return options, nil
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

// read runs a command that changes nothing. After a restart, the pool may be full of
// connections that only turn out to be closed when they are used; each try drops one.
func read[T any](command func() (T, error)) (T, error) {
	for tries := 0; ; tries++ {
		result, err := command()
		if err == nil {
			return result, nil
		}
		failure, onNetwork := errors.AsType[*net.OpError](err)
		closed := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || onNetwork && (failure.Op == "read" || failure.Op == "write") && !failure.Timeout()
		if !closed || tries == poolSize {
			return result, fmt.Errorf("read from the state server: %w", err)
		}
	}
}
