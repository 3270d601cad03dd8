package main

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
)

// pythonWrap runs a LangChain tool bare and wrapped, with the package of this checkout.
func pythonWrap(ctx context.Context, b *bench) error {
	python, err := findPython(ctx, "httpx, langgraph")
	if err != nil {
		return err
	}
	script := command{
		dir: b.root, args: []string{python, "python/benchmark.py", "--calls", fmt.Sprint(b.size(1000, 10))},
		env: []string{"DOGWOOD_BIN=" + b.dogwood, "PYTHONPATH=" + filepath.Join(b.root, "python", "src")},
	}
	outputs, err := interleave(b.rounds(3), func() (string, error) {
		p, err := b.run(ctx, script, 0)
		if err != nil {
			return "", err
		}
		return p.output()
	})
	if err != nil {
		return err
	}
	for _, mode := range []string{"sync", "async"} {
		var bare, wrapped, added series
		for _, output := range outputs[0] {
			var t struct{ bare, wrapped, added float64 } // medians, in milliseconds
			_, line, _ := strings.Cut(output, "\n"+mode)
			if _, err := fmt.Sscan(line, &t.bare, &t.wrapped, &t.added); err != nil {
				return fmt.Errorf("read the %s line of %q: %w", mode, output, err)
			}
			bare, wrapped, added = append(bare, t.bare), append(wrapped, t.wrapped), append(added, t.added)
		}
		b.add(row{
			work: "a tool under `dogwood.wrap`, " + mode, ours: wrapped.in(" ms"), beside: "the bare tool: " + bare.in(" ms"),
			result: added, unit: " ms more", target: under(5),
		})
	}
	return nil
}
