// Package valkeytest runs a real valkey-server on loopback for a test.
package valkeytest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/dogwood-cli/dogwood/internal/testenv"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

// Options choose how a server is set up. It always has the persistence and
// eviction settings that docs/state.md asks for, unless Args replace them.
type Options struct {
	Password string
	TLS      bool
	Args     []string // more arguments for valkey-server
}

// Server is a running or stopped server. It keeps its address and its data.
type Server struct {
	Addr   string // host:port
	URL    string // for state.url, with the password
	CAFile string // for state.ca_file; "" without TLS

	tb      testing.TB
	dir     string
	words   []string
	process *os.Process
	exited  chan struct{}
}

// Start returns a server that takes commands, and stops it when the test ends. The
// test is skipped if valkey-server is not installed.
func Start(tb testing.TB, options Options) *Server {
	tb.Helper()
	s := &Server{tb: tb, dir: tb.TempDir()}
	s.words = []string{testenv.Program(tb, "valkey-server"), "--bind", "127.0.0.1", "--dir", s.dir,
		"--save", "", "--appendonly", "yes", "--appendfsync", "always", "--maxmemory-policy", "noeviction"}
	s.Addr = "127.0.0.1:" + testenv.FreePorts(tb, 1)[0]
	address := url.URL{Scheme: "redis", Host: s.Addr}
	if options.TLS {
		address.Scheme = "rediss"
		key := s.writeCertificate()
		s.words = append(s.words, "--port", "0", "--tls-port", address.Port(), "--tls-cert-file", s.CAFile, "--tls-key-file", key, "--tls-auth-clients", "no")
	} else {
		s.words = append(s.words, "--port", address.Port())
	}
	if options.Password != "" {
		address.User = url.UserPassword("", options.Password)
		s.words = append(s.words, "--requirepass", options.Password)
	}
	s.URL, s.words = address.String(), append(s.words, options.Args...)
	tb.Cleanup(s.Stop)
	s.Restart()
	return s
}

// Settings returns the state settings that use this server.
func (s *Server) Settings() settings.State {
	return settings.State{URL: s.URL, CAFile: s.CAFile, SessionTTL: 24 * time.Hour}
}

// Stop kills the server, as a crash would. It does nothing to a stopped one.
func (s *Server) Stop() {
	if s.process != nil {
		_ = s.process.Kill() // It may have exited by itself.
		<-s.exited
		s.process = nil
	}
}

// Restart kills the server if it runs, starts it again, and waits until it has loaded its data.
func (s *Server) Restart() {
	s.tb.Helper()
	s.Stop()
	log, err := os.Create(filepath.Join(s.dir, "log"))
	s.must(err)
	defer log.Close()
	command := exec.Command(s.words[0], s.words[1:]...)
	command.Stdout, command.Stderr = log, log
	s.must(command.Start())
	s.process, s.exited = command.Process, make(chan struct{})
	go func() {
		_ = command.Wait() // It always ends with an error, because it is killed.
		close(s.exited)
	}()
	for late := time.After(30 * time.Second); ; {
		text, _ := os.ReadFile(log.Name())
		if strings.Contains(string(text), "Ready to accept connections") {
			return
		}
		select {
		case <-time.After(5 * time.Millisecond):
			continue
		case <-s.exited:
		case <-late:
		}
		text, _ = os.ReadFile(log.Name())
		s.tb.Fatalf("valkey-server did not start:\n%s", text)
	}
}

// writeCertificate makes a self-signed certificate, and returns the path of its key.
func (s *Server) writeCertificate() string {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	s.must(err)
	template := &x509.Certificate{NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(24 * time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	template.Subject.CommonName = "valkeytest"
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	s.must(err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	s.must(err)
	s.CAFile = s.writePEM("cert.pem", "CERTIFICATE", certificate)
	return s.writePEM("key.pem", "PRIVATE KEY", private)
}

func (s *Server) writePEM(name, kind string, data []byte) string {
	path := filepath.Join(s.dir, name)
	s.must(os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: data}), 0o600))
	return path
}

func (s *Server) must(err error) {
	s.tb.Helper()
	if err != nil {
		s.tb.Fatal(err)
	}
}
