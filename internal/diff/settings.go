package diff

import (
	"fmt"

	"github.com/dogwood-cli/dogwood/internal/expr"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/workspace"
	"github.com/dogwood-cli/dogwood/internal/workspace/graph"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

// setting is the subject of a key of dogwood.yaml.
func (c *comparison) setting(key string) subject {
	s := subject{comparison: c, kind: key}
	if field := c.head.Settings.Node.Field(key); field != nil {
		s.at = field.Pos
	}
	return s
}

func (c *comparison) settings() {
	was, is := c.base.Settings, c.head.Settings
	subject{comparison: c}.edits(settingKeys, was.Node, is.Node)
	c.vars()
	c.rollouts()
	c.setting("approvals").approvals(was.Approvals, is.Approvals)
	c.setting("limits").rateLimit("limits.user", was.Limits.User, is.Limits.User)
	c.setting("limits").rateLimit("limits.global", was.Limits.Global, is.Limits.Global)
	c.lackedOverlays()
}

func (c *comparison) vars() {
	for _, name := range unionOfKeys(c.base.Settings.Vars, c.head.Settings.Vars) {
		was, is := c.base.Settings.Node.Get("vars").Get(name), c.head.Settings.Node.Get("vars").Get(name)
		if was != nil && is != nil && was.Equal(is) {
			continue
		}
		text := func(n *source.Node) string { return map[bool]string{true: canonical(n)}[n != nil] }
		s, r, path := c.setting("vars").placed(is), unusedChanged, "vars."+name
		if readers := c.readersOf(graph.Vars, name); len(readers) > 0 {
			s, r = s.reaching(readers), checkEdited
			// A proof compares only the policies, so it cannot settle a value that a contract reads too.
			if !contractReadsVar(c.base, name) && !contractReadsVar(c.head, name) {
				s.policy = path
			}
		}
		s.edited(r, path, text(was), text(is), hideSecrets(path, was, text(was)), hideSecrets(path, is, text(is)))
	}
}

func contractReadsVar(ws *workspace.Workspace, name string) bool {
	for _, tool := range ws.Tools {
		for _, node := range ws.Graph.Nodes(tool.Contract) {
			for _, read := range node.Reads() {
				if read.Variable == graph.Vars && (len(read.Steps) == 0 || read.Steps[0] == name || read.Steps[0] == expr.AnyIndex) {
					return true
				}
			}
		}
	}
	return false
}

// rollouts reports changes to shadow tools and canary shares. The agents method reports a version that a
// rollout starts or stops serving.
func (c *comparison) rollouts() {
	share, versions := map[string]float64{}, map[string][2]string{}
	for side, config := range []*settings.Settings{c.base.Settings, c.head.Settings} {
		for _, rollout := range config.Rollouts {
			if pins := versions[rollout.Tool]; !rollout.Node.Get("stable").Absent() {
				pins[side] = fmt.Sprint(rollout.Stable, rollout.Canary)
				versions[rollout.Tool] = pins
			}
		}
	}
	for _, rollout := range c.base.Settings.Rollouts {
		share[rollout.Tool] = rollout.Percent
	}
	s := c.setting("rollouts")
	for _, name := range jsonvalue.Keys(versions) {
		if s.tool = name; versions[name][0] != versions[name][1] && !c.succeeded[name] {
			s.add(effectListed, "the rollout of "+name+" names other versions", versions[name])
		}
	}
	for _, rollout := range c.head.Settings.Rollouts {
		if s.tool = rollout.Tool; rollout.Percent != share[rollout.Tool] {
			s.placed(rollout.Node).add(canaryMoved, fmt.Sprintf("the canary of %s now serves %v%% of sessions, not %v%%", s.tool, rollout.Percent, share[s.tool]), share[s.tool], rollout.Percent)
		}
	}
	for _, name := range c.head.Names() {
		s.tool = name
		if was, is := c.base.Shadowed(name), c.head.Shadowed(name); was && !is {
			s.add(accessGranted, name+" is no longer shadowed, so its calls run")
		} else if is && !was && len(c.base.Versions(name)) > 0 {
			s.add(accessWithdrawn, name+" is now shadowed, so its calls do not run")
		}
	}
}
