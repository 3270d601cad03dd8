package gateway

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAHalfSavedWorkspaceDropsNoRule(t *testing.T) {
	s := serveShop(t, "version: 1", "policies/stop.cedar", `forbid (principal, action, resource == Tool::"picky");`)
	after := func(logged, want string) {
		t.Helper()
		eventually(t, logged, func() bool { return strings.Contains(s.logged(), logged) })
		if a := s.invoke("picky", `{"a":1}`); a.Code != want {
			t.Fatalf("after %q: got %s, want %s", logged, a.Code, want)
		}
	}
	s.write("policies/stop.cedar", "")
	after("stop.cedar has been emptied", "POLICY_DENIED")
	s.write("policies/stop.cedar", "// Nothing is stopped.")
	after("msg=reloaded", "OK")
	if err := os.Remove(filepath.Join(s.dir, "dogwood.yaml")); err != nil {
		t.Fatal(err)
	}
	after("dogwood.yaml is gone", "OK")
}
