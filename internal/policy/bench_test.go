package policy

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cedar-policy/cedar-go"
)

func manyTools(n int) []*Tool {
	tools := make([]*Tool, n)
	for i := range tools {
		tools[i] = &Tool{Name: fmt.Sprint("tool", i), Permission: permissions[i%3], Major: 1, Context: record(map[string]*Type{
			"query_type": stringType, "max_rows": longType, "note?": stringType, fmt.Sprint("own", i): decimalType,
		})}
	}
	return tools
}

func permitFor(agent, tool int) string {
	return fmt.Sprintf(`@id("p%d-%d") permit (principal == Agent::"agent%d", action == Action::"invokeTool", resource == Tool::"tool%d")
		when { context.query_type == "read_only" && context.max_rows <= 1000 };`+"\n", agent, tool, agent, tool)
}

// BenchmarkDecide has one policy for each agent and tool.
func BenchmarkDecide(b *testing.B) {
	for _, size := range []struct{ agents, tools int }{{2, 5}, {100, 100}} {
		var text strings.Builder
		for i := range size.agents * size.tools {
			text.WriteString(permitFor(i/size.tools, i%size.tools))
		}
		env := Environment{Tools: manyTools(size.tools)}
		request := &Request{Agent: "agent1", Context: object(b, `{"query_type": "read_only", "max_rows": 10, "own1": 1.5}`)}
		b.Run(fmt.Sprintf("policies=%d/dogwood", size.agents*size.tools), func(b *testing.B) {
			program := mustLoad(b, text.String(), env)[1]
			b.ReportAllocs()
			for b.Loop() {
				if program.Decide(request).Effect != Allow {
					b.Fatal("denied")
				}
			}
		})
		b.Run(fmt.Sprintf("policies=%d/cedar-go", size.agents*size.tools), func(b *testing.B) {
			set, err := cedar.NewPolicySetFromBytes("", []byte(text.String()))
			if err != nil {
				b.Fatal(err)
			}
			known, plain := plainRequest(env, env.Tools[1], request)
			b.ReportAllocs()
			for b.Loop() {
				if decision, _ := cedar.Authorize(set, known, plain); decision != cedar.Allow {
					b.Fatal("denied")
				}
			}
		})
	}
}

// BenchmarkLoad parses and compiles as many policies as tools. One in ten is open to all tools.
func BenchmarkLoad(b *testing.B) {
	for _, n := range []int{1_000, 10_000} {
		var text strings.Builder
		for i := range n {
			switch i % 10 {
			case 0:
				fmt.Fprintf(&text, `forbid (principal, action, resource) when { resource.permission == "write" && context has note && context.note == "%d" };`+"\n", i)
			case 1:
				fmt.Fprintf(&text, `forbid (principal, action, resource) when { resource.name == "tool%d" && context.own%d == decimal("1.0") };`+"\n", i, i)
			default:
				text.WriteString(permitFor(i%100, i))
			}
		}
		env := Environment{Tools: manyTools(n)}
		b.Run(fmt.Sprintf("tools=%d/dogwood", n), func(b *testing.B) {
			for b.Loop() {
				mustLoad(b, text.String(), env)
			}
		})
		b.Run(fmt.Sprintf("tools=%d/cedar-go-parse-only", n), func(b *testing.B) {
			for b.Loop() {
				if _, err := cedar.NewPolicySetFromBytes("", []byte(text.String())); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
	b.Run("one-policy/dogwood", func(b *testing.B) {
		env := Environment{Tools: manyTools(5)}
		for b.Loop() {
			mustLoad(b, permitFor(1, 1), env)
		}
	})
}
