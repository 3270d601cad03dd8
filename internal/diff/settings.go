package diff

import (
	"fmt"
	"slices"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/source"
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
	c.vars()
	c.rollouts()
	c.setting("approvals").approvals(was.Approvals, is.Approvals)
	authentication := func(config *settings.Settings) string {
		if config.Auth.JWT == nil {
			return ""
		}
		return canonical(config.Node.Get("auth"))
	}
	c.setting("auth").guard("the check of callers' tokens", authentication(was), authentication(is))
	if before, after := was.State.SessionTTL, is.State.SessionTTL; after < before {
		c.setting("state").add(Widening, fmt.Sprintf("a session's totals and request ids are now forgotten after %s, not %s", after, before))
	}
	c.setting("check").members(was.CheckSteps, is.CheckSteps, Safe, "check now runs %s", Safe, "check no longer runs %s")
	c.setting("lint").lint(was.Node.Get("lint"), is.Node.Get("lint"))
	c.setting("lint").members(was.Lint.Providers, is.Lint.Providers, Safe, "lint now holds tools to the limits of %s", Safe, "lint no longer holds tools to the limits of %s")
	if was.Webhook != is.Webhook { // The address is often a secret, so it is not shown.
		c.setting("approvals").add(Safe, "approvals.webhook changed", was.Webhook, is.Webhook)
	}
	c.lackedOverlays()
	for _, key := range []string{"upstreams", "limits", "server", "audit", "state", "telemetry", "models"} {
		c.setting(key).restraining(key == "state" && is.State.SessionTTL > was.State.SessionTTL).unclassified(was.Node.Get(key), is.Node.Get(key))
	}
}

// lint reports the rules that are turned off or on, for the workspace or for a tool.
func (s subject) lint(was, is *source.Node) {
	r := &source.Reader{}
	s.members(r.Strings(was.Get("disable")), r.Strings(is.Get("disable")), Safe, "the lint rule %s is now off", Safe, "the lint rule %s is now on")
}

func (c *comparison) vars() {
	was, is := c.base.Settings.Node.Get("vars"), c.head.Settings.Node.Get("vars")
	for _, name := range asSet(slices.Concat(jsonvalue.Keys(c.base.Settings.Vars), jsonvalue.Keys(c.head.Settings.Vars))) {
		show := func(vars *source.Node) string {
			if vars.Get(name) == nil {
				return "nothing"
			}
			return canonical(vars.Get(name))
		}
		before, after := show(was), show(is)
		if before == after {
			continue
		}
		s, message := c.setting("vars").placed(is.Get(name)), fmt.Sprintf("vars.%s changed from %s to %s", name, clip(before), clip(after))
		if readers := c.readersOf("vars", name); len(readers) > 0 {
			s.reaching(readers).add(either, message, before, after)
		} else {
			s.add(Safe, message+"; nothing reads it", before, after)
		}
	}
}

// rollouts reports shadowing and shares. A version that a rollout starts or
// stops serving is told by agents.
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
			s.restraining(true).add(Safe, "the rollout of "+name+" names other versions", versions[name])
		}
	}
	for _, rollout := range c.head.Settings.Rollouts {
		if s.tool = rollout.Tool; rollout.Percent != share[rollout.Tool] {
			s.placed(rollout.Node).restraining(true).add(Behaviour, fmt.Sprintf("the canary of %s now serves %v%% of sessions, not %v%%", s.tool, rollout.Percent, share[s.tool]))
		}
	}
	for _, name := range c.head.Names() {
		s.tool = name
		if was, is := c.base.Shadowed(name), c.head.Shadowed(name); was && !is {
			s.add(Widening, name+" is no longer shadowed, so its calls run")
		} else if is && !was && len(c.base.Versions(name)) > 0 {
			s.add(Breaking, name+" is now shadowed, so its calls do not run")
		}
	}
}
