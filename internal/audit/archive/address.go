package archive

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"strings"
	"sync/atomic"

	"github.com/minio/minio-go/v7/pkg/credentials"
)

// IsAddress reports whether a place is an s3:// address rather than a folder.
func IsAddress(place string) bool { return strings.HasPrefix(strings.ToLower(place), "s3://") }

// Address is where an archive is.
type Address struct {
	Endpoint *url.URL
	Bucket   string
	Prefix   string // empty, or ends in a slash
	Region   string
	// custom is true for a store other than Amazon's.
	custom bool
}

// Parse reads s3://bucket/prefix, with the endpoint and region of the
// standard AWS_* variables.
func Parse(place string) (Address, error) {
	var a Address
	if IsAddress(place) {
		a.Bucket, a.Prefix, _ = strings.Cut(place[len("s3://"):], "/")
	}
	if a.Bucket == "" {
		return a, fmt.Errorf("%q is not an archive: write s3://bucket/prefix", place)
	}
	if a.Prefix = strings.Trim(a.Prefix, "/"); a.Prefix != "" {
		a.Prefix += "/"
	}
	a.Region = cmp.Or(os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION"))
	endpoint := cmp.Or(os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL"))
	if a.custom = endpoint != ""; a.custom {
		a.Region = cmp.Or(a.Region, "us-east-1")
	} else if endpoint = "https://s3.amazonaws.com"; a.Region != "" {
		endpoint = "https://s3." + a.Region + ".amazonaws.com"
		if strings.HasPrefix(a.Region, "cn-") {
			endpoint += ".cn"
		}
	}
	var err error
	a.Endpoint, err = url.Parse(strings.TrimSuffix(endpoint, "/"))
	if err != nil || a.Endpoint.Host == "" || a.Endpoint.Path != "" || a.Endpoint.Scheme != "http" && a.Endpoint.Scheme != "https" {
		return a, fmt.Errorf("AWS_ENDPOINT_URL is %q: write a scheme and a host, such as https://s3.example.com:9000", endpoint)
	}
	return a, nil
}

// URL is the HTTP address of the archive's prefix, in path style.
func (a Address) URL() string { return a.Endpoint.String() + "/" + a.Bucket + "/" + a.Prefix }

// providers lists the sources of credentials.
// The instance metadata service is asked only when the endpoint is Amazon's, because other setups are unlikely to have one.
func (a Address) providers() []credentials.Provider {
	providers := []credentials.Provider{&credentials.EnvAWS{}, &credentials.FileAWSCredentials{}}
	assigned := cmp.Or(os.Getenv("AWS_WEB_IDENTITY_TOKEN_FILE"), os.Getenv("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI"),
		os.Getenv("AWS_CONTAINER_CREDENTIALS_FULL_URI")) != ""
	if assigned || !a.custom && !strings.EqualFold(os.Getenv("AWS_EC2_METADATA_DISABLED"), "true") {
		providers = append(providers, &credentials.IAM{})
	}
	return providers
}

// keyChain wraps the S3 client's chain of credential providers. The client's own chain discards their errors and continues anonymously.
// This one remembers why no credentials were found, for error messages.
type keyChain struct {
	credentials.Chain
	missing atomic.Pointer[string] // why there are no credentials, or nil if there are some
}

func newKeyChain(providers []credentials.Provider) *keyChain {
	c := new(keyChain)
	for _, provider := range providers {
		c.Providers = append(c.Providers, &errorKeeper{Provider: provider})
	}
	return c
}

// errorKeeper wraps a provider and remembers its last error.
type errorKeeper struct {
	credentials.Provider
	failure error
}

func (n *errorKeeper) RetrieveWithCredContext(cc *credentials.CredContext) (value credentials.Value, _ error) {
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
		if failure := provider.(*errorKeeper).failure; failure != nil && !errors.Is(failure, fs.ErrNotExist) {
			why += "; " + failure.Error()
		}
	}
	c.missing.Store(&why)
	return value, err
}
