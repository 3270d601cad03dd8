package gateway

import (
	"sync"
	"testing"
)

func TestAStoppingGatewayStillTakesTheResultsThatAreDue(t *testing.T) {
	s := serveShop(t, "")
	authorized, text := s.send("/v1/authorize", `{"tool_name":"picky","parameters":{"a":1}}`)
	if !authorized.OK {
		t.Fatal(text)
	}
	var stopping sync.WaitGroup
	defer stopping.Wait()
	stopping.Go(s.stop)
	eventually(t, "readiness to fail", func() bool { a, _ := s.send("/readyz", ""); return !a.OK })
	if a := s.invoke("picky", `{"a":1}`); a.Code != "UNAVAILABLE" || !a.Retryable || len(s.reached.all()) > 0 {
		t.Errorf("a new call: %+v", a)
	}
	if a, text := s.send("/v1/calls/"+authorized.CallID+"/result", `{"result":7}`); !a.OK {
		t.Errorf("the result: %s", text)
	}
}
