package archive

import (
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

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
		{place: "s3://logs", region: "cn-north-1", url: "https://s3.cn-north-1.amazonaws.com.cn/logs/", machineRole: true},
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
		address, err := Parse(c.place)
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

// scriptedBucket opens a bucket on a handler, with keys from this profile and nowhere else.
func scriptedBucket(t *testing.T, profile string, handler http.HandlerFunc) *Bucket {
	t.Helper()
	server, file := httptest.NewTLSServer(handler), filepath.Join(t.TempDir(), "credentials")
	t.Cleanup(server.Close)
	authority := filepath.Join(t.TempDir(), "ca.pem")
	if err := errors.Join(os.WriteFile(file, []byte("[default]\n"+profile), 0o600),
		os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600)); err != nil {
		t.Fatal(err)
	}
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	t.Setenv("SSL_CERT_FILE", authority)
	t.Setenv("AWS_ENDPOINT_URL", server.URL)
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	t.Setenv("AWS_CONFIG_FILE", os.DevNull)
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", file)
	b, err := Open("s3://logs")
	if err != nil {
		t.Fatal(err)
	}
	return b
}

const testProfile = "aws_access_key_id = id\naws_secret_access_key = secret\n"

func TestARefusalWithoutCredentialsSaysWhyThereAreNone(t *testing.T) {
	for profile, want := range map[string]string{testProfile: "", "": "set AWS_ACCESS_KEY_ID", "aws_access_key_id = id\n": "partial static credentials"} {
		_, err := scriptedBucket(t, profile, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) }).List(t.Context(), "")
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "no credentials") != (want != "") {
			t.Errorf("%q: got %v", profile, err)
		}
	}
}

func TestAListingHasEveryPageOrFails(t *testing.T) {
	for _, secondFails := range []bool{false, true} {
		objects, err := scriptedBucket(t, testProfile, func(w http.ResponseWriter, r *http.Request) {
			token := r.URL.Query().Get("continuation-token")
			if token != "" && secondFails {
				w.WriteHeader(http.StatusForbidden)
				return
			}
			_, _ = fmt.Fprintf(w, `<ListBucketResult><IsTruncated>%t</IsTruncated><NextContinuationToken>2</NextContinuationToken>
				<Contents><Key>k%s</Key></Contents></ListBucketResult>`, token == "", token)
		}).List(t.Context(), "")
		if (err != nil) != secondFails || err == nil && fmt.Sprint(objects) != "map[k:0 k2:0]" {
			t.Errorf("got %v, %v", objects, err)
		}
	}
}

func TestTheUpkeepLockOutlivesALostReplyAndIsFreedOnlyByItsHolder(t *testing.T) {
	var held atomic.Pointer[string]
	b := scriptedBucket(t, testProfile, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		switch holder := held.Load(); {
		case r.Method == http.MethodPut && holder == nil:
			held.Store(new(string(body)))
			w.WriteHeader(http.StatusBadGateway)
		case r.Method == http.MethodPut:
			w.WriteHeader(http.StatusPreconditionFailed)
		case r.Method == http.MethodDelete:
			held.Store(nil)
			w.WriteHeader(http.StatusNoContent)
		case holder == nil:
			w.WriteHeader(http.StatusNotFound)
		default:
			http.ServeContent(w, r, "", time.Now(), strings.NewReader(*holder))
		}
	})
	for _, takenOver := range []bool{false, true} {
		release, err := b.LockUpkeep(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		if _, err := b.LockUpkeep(t.Context()); !errors.Is(err, ErrBusy) {
			t.Errorf("a second lock: got %v", err)
		}
		if takenOver {
			held.Store(new("another"))
		}
		if release(); (held.Load() != nil) != takenOver {
			t.Errorf("taken over: %t; still held: %t", takenOver, held.Load() != nil)
		}
	}
}
