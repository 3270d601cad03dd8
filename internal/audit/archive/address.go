package archive

import (
	"cmp"
	"fmt"
	"net/url"
	"os"
	"strings"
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
