package archive

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"strings"
	"sync/atomic"

	"github.com/minio/minio-go/v7/pkg/credentials"
)

// providers lists where credentials may come from. A machine's own role is asked
// for only on Amazon's endpoints, where there may be one.
func (a Address) providers() []credentials.Provider {
	providers := []credentials.Provider{&credentials.EnvAWS{}, &credentials.FileAWSCredentials{}}
	assigned := cmp.Or(os.Getenv("AWS_WEB_IDENTITY_TOKEN_FILE"), os.Getenv("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI"),
		os.Getenv("AWS_CONTAINER_CREDENTIALS_FULL_URI")) != ""
	if assigned || !a.custom && !strings.EqualFold(os.Getenv("AWS_EC2_METADATA_DISABLED"), "true") {
		providers = append(providers, &credentials.IAM{})
	}
	return providers
}

// keyChain is the client's chain of providers, which drops their errors and goes
// on without keys, except that it remembers why.
type keyChain struct {
	credentials.Chain
	missing atomic.Pointer[string] // nil while there are keys
}

func newKeyChain(providers []credentials.Provider) *keyChain {
	c := new(keyChain)
	for _, provider := range providers {
		c.Providers = append(c.Providers, &noting{Provider: provider})
	}
	return c
}

// noting is a provider whose error is kept.
type noting struct {
	credentials.Provider
	failure error
}

func (n *noting) RetrieveWithCredContext(cc *credentials.CredContext) (value credentials.Value, _ error) {
	value, n.failure = n.Provider.RetrieveWithCredContext(cc)
	return value, n.failure
}

func (c *keyChain) RetrieveWithCredContext(cc *credentials.CredContext) (credentials.Value, error) {
	value, err := c.Chain.RetrieveWithCredContext(cc)
	if !value.SignerType.IsAnonymous() {
		c.missing.Store(nil)
		return value, err
	}
	why := "no credentials were found: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE"
	for _, provider := range c.Providers {
		if failure := provider.(*noting).failure; failure != nil && !errors.Is(failure, fs.ErrNotExist) {
			why += "; " + failure.Error()
		}
	}
	c.missing.Store(&why)
	return value, err
}
