package runtime

import (
	"sync"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/output"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
)

// Screen returns a function that applies the output stage to what an upstream sends about a call outside its
// result, such as a log message. The function returns the masked value, or false if the value is withheld.
func (e *Engine) Screen(call *decide.Call) func(jsonvalue.Raw) (jsonvalue.Raw, bool) {
	admitted := sync.OnceValue(func() *decide.Decision { return decide.Admit(e.Workspace(), call, e.now(), decide.Options{}) })
	return func(value jsonvalue.Raw) (jsonvalue.Raw, bool) {
		masked := screen(admitted(), value, admitted().Masked.Secrets)
		return masked, masked != nil
	}
}

// screen returns nil for a value that is withheld.
func screen(d *decide.Decision, value jsonvalue.Raw, secrets output.Secrets) jsonvalue.Raw {
	if len(value) == 0 {
		return nil
	}
	document, err := output.Parse(value, nil)
	if err != nil {
		return nil
	}
	view := decide.Filter(d).Mask(document, secrets)
	if view.Injection != "" && (d.Tool == nil || judgeInjection(d, view.Injection).Code != decide.OK) {
		return nil
	}
	return view.JSON
}
