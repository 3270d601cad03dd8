package audittest

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"github.com/dogwood-cli/dogwood/internal/testenv"
)

// Bucket is the bucket that S3 makes.
const Bucket = "logs"

const accessKey, secretKey = "test-access-key", "test-secret-key"

// S3 starts SeaweedFS on loopback, makes Bucket, and points the AWS_* variables at
// it until the test ends. No credentials are looked up anywhere else.
func S3(tb testing.TB) *minio.Client {
	tb.Helper()
	weed, dir := testenv.Program(tb, "weed"), tb.TempDir()
	config := filepath.Join(dir, "s3.json")
	check(tb, os.WriteFile(config, fmt.Appendf(nil,
		`{"identities": [{"name": "test", "credentials": [{"accessKey": %q, "secretKey": %q}], "actions": ["Admin", "Read", "Write", "List"]}]}`,
		accessKey, secretKey), 0o600))
	args := []string{
		"server", "-dir", dir, "-ip", "127.0.0.1", "-ip.bind", "127.0.0.1", "-master.telemetry=false", "-master.peers", "none",
		"-master.volumeSizeLimitMB", "64", "-volume.max", "40", "-volume.minFreeSpace", "0",
		"-filer", "-s3", "-s3.config", config, "-s3.port.iceberg", "0",
		"-filer.localSocket", filepath.Join(dir, "f"), "-s3.localSocket", filepath.Join(dir, "s"),
	}
	ports := testenv.FreePorts(tb, 8)
	for i, service := range []string{"s3", "master", "volume", "filer"} {
		args = append(args, "-"+service+".port", ports[2*i], "-"+service+".port.grpc", ports[2*i+1])
		// SeaweedFS has no flag for this socket's path, and leaves the file behind when it is killed.
		tb.Cleanup(func() { _ = os.Remove("/tmp/seaweedfs-" + service + "-grpc-" + ports[2*i+1] + ".sock") })
	}
	host := "127.0.0.1:" + ports[0]
	for name, value := range map[string]string{
		"AWS_ENDPOINT_URL": "http://" + host, "AWS_ENDPOINT_URL_S3": "", "AWS_REGION": "us-east-1",
		"AWS_ACCESS_KEY_ID": accessKey, "AWS_SECRET_ACCESS_KEY": secretKey, "AWS_SESSION_TOKEN": "",
		"AWS_EC2_METADATA_DISABLED": "true", "AWS_WEB_IDENTITY_TOKEN_FILE": "",
		"AWS_CONTAINER_CREDENTIALS_RELATIVE_URI": "", "AWS_CONTAINER_CREDENTIALS_FULL_URI": "",
		"AWS_SHARED_CREDENTIALS_FILE": os.DevNull, "AWS_CONFIG_FILE": os.DevNull,
	} {
		tb.Setenv(name, value)
	}
	server := exec.Command(weed, args...)
	server.Dir = dir
	start(tb, server)

	client, err := minio.New(host, &minio.Options{Creds: credentials.NewStaticV4(accessKey, secretKey, ""), Region: "us-east-1", MaxRetries: 1})
	check(tb, err)
	ctx, cancel := context.WithTimeout(tb.Context(), 90*time.Second)
	defer cancel()
	// SeaweedFS answers requests before it can store anything, and its second upload stalls for seconds.
	for stored := 0; stored < 2; {
		_ = client.MakeBucket(ctx, Bucket, minio.MakeBucketOptions{}) // The upload below shows whether the bucket exists.
		_, err = client.PutObject(ctx, Bucket, fmt.Sprint("ready", stored), strings.NewReader("yes"), 3, minio.PutObjectOptions{})
		if err == nil {
			stored++
		} else if time.Sleep(100 * time.Millisecond); ctx.Err() != nil {
			tb.Fatal(err)
		}
	}
	return client
}

// ClickHouse starts ClickHouse's engine, chDB, behind the part of its HTTP
// interface that Dogwood uses, and returns the address. Call S3 first.
func ClickHouse(tb testing.TB) string {
	tb.Helper()
	python := testenv.Program(tb, "python3")
	if exec.Command(python, "-c", "import importlib.util, sys; sys.exit(not importlib.util.find_spec('chdb'))").Run() != nil {
		testenv.Missing(tb, "needs the Python package chdb-core")
	}
	server := exec.Command(python, filepath.Join(testenv.Root(tb), "internal", "audit", "audittest", "clickhouse.py"))
	server.Dir = tb.TempDir()
	server.Env = append(os.Environ(), "AWS_EC2_METADATA_DISABLED=true")
	out, err := server.StdoutPipe()
	check(tb, err)
	start(tb, server)
	address, err := bufio.NewReader(out).ReadString('\n')
	check(tb, err)
	return strings.TrimSpace(address)
}

func start(tb testing.TB, server *exec.Cmd) {
	tb.Helper()
	var log bytes.Buffer
	server.Stderr = &log
	check(tb, server.Start())
	tb.Cleanup(func() {
		_ = server.Process.Kill() // it may have ended by itself
		_ = server.Wait()
		if tb.Failed() {
			tb.Logf("%s ended with:\n%s", filepath.Base(server.Path), log.Bytes()[max(0, log.Len()-1500):])
		}
	})
}

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}
