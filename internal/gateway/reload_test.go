package gateway

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestAHalfSavedWorkspaceDropsNoRule(t *testing.T) {
	s := serveShop(t, "", "policies/stop.cedar", `forbid (principal, action, resource == Tool::"picky");`)
	emptied := time.Now()
	s.write("policies/stop.cedar", "")
	eventually(t, "the empty file to be believed", func() bool { return s.invoke("picky", `{"a":1}`).OK })
	if waited := time.Since(emptied); waited < emptiedPatience {
		t.Errorf("the forbid was dropped after %s", waited)
	}
	if err := os.Remove(filepath.Join(s.dir, "dogwood.yaml")); err != nil {
		t.Fatal(err)
	}
	eventually(t, "the reload to fail", func() bool { return strings.Contains(s.logged(), "dogwood.yaml is gone") })
	if a := s.invoke("picky", `{"a":1}`); !a.OK {
		t.Errorf("the upstream in the old settings was dropped: %s", a.Message)
	}
}
