package audit

import (
	"slices"
	"testing"

	"github.com/minio/minio-go/v7/pkg/credentials"
)

// Nothing here asks a provider for credentials, or sends a request.
func TestAnArchivesAddressComesFromTheStandardVariables(t *testing.T) {
	for _, c := range []struct {
		place, endpoint, region, disabled string
		url                               string
		machineRole                       bool
	}{
		{place: "s3://logs/a/b/", endpoint: "http://127.0.0.1:9000/", url: "http://127.0.0.1:9000/logs/a/b/"},
		{place: "s3://logs", region: "eu-west-1", url: "https://s3.eu-west-1.amazonaws.com/logs/", machineRole: true},
		{place: "s3://logs", disabled: "True", url: "https://s3.amazonaws.com/logs/"},
		{place: "s3:///prefix"},
		{place: "logs/prefix"},
		{place: "s3://logs", endpoint: "127.0.0.1:9000"},
	} {
		for _, name := range []string{
			"AWS_ENDPOINT_URL_S3", "AWS_DEFAULT_REGION", "AWS_WEB_IDENTITY_TOKEN_FILE",
			"AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", "AWS_CONTAINER_CREDENTIALS_FULL_URI",
		} {
			t.Setenv(name, "")
		}
		t.Setenv("AWS_ENDPOINT_URL", c.endpoint)
		t.Setenv("AWS_REGION", c.region)
		t.Setenv("AWS_EC2_METADATA_DISABLED", c.disabled)
		address, err := ParseArchive(c.place)
		if (err != nil) != (c.url == "") {
			t.Errorf("%+v: got %v", c, err)
		}
		if err != nil {
			continue
		}
		role := slices.ContainsFunc(address.providers(), func(p credentials.Provider) bool { _, is := p.(*credentials.IAM); return is })
		if address.URL() != c.url || role != c.machineRole {
			t.Errorf("%+v: got %s, machine role %t", c, address.URL(), role)
		}
	}
}
