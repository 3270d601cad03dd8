package tools

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/source"
)

func (im *importer) update(tool Tool, old *existingContract) Outcome {
	name := im.nameOf(tool)
	outcome := Outcome{Tool: name, File: old.file.Name, Version: old.version.String()}
	end := func(status, reason string) Outcome {
		outcome.Status, outcome.Reason = status, reason
		return outcome
	}
	if other := old.upstream("name"); other != "" && im.Upstream != "" && other != im.Upstream {
		return end(StatusSkipped, fmt.Sprintf("a tool of the upstream %s has this name: use --prefix to keep both", other))
	}
	im.warnOfDrift(tool, old)
	want := refreshed(old.node, tool)
	switch {
	case want.Equal(old.node):
		return end(StatusUnchanged, "")
	case !im.Update:
		return end(StatusDiffers, "")
	}
	// Publishing freezes only the description, the permission and the schemas.
	unfrozen := []string{"upstream", "paths", "mcp"}
	published := im.lock.Published[name+"@"+old.version.String()] != "" && !want.Without(unfrozen...).Equal(old.node.Without(unfrozen...))
	next := nextVersion(old.version, old.node, want)
	if published {
		want = want.With("version", source.NewText(next.String()))
	}
	text, ok := old.file.rewritten(old.index, want)
	if !ok {
		return end(StatusSkipped, "its YAML cannot be edited safely, as anchors or merge keys share what changed: update it by hand")
	}
	if err := checkLoads(im.contractText(tool)); err != nil {
		return end(StatusSkipped, err.Error())
	}
	if published {
		outcome.Version = next.String()
		outcome.File = im.paths.choose(path.Dir(old.file.Name), name+".v"+outcome.Version, path.Ext(old.file.Name))
		im.created[outcome.File] = text
		return end(StatusNewVersion, old.version.String()+" is published")
	}
	if old.file.edits == nil {
		old.file.edits, im.edited = map[int]string{}, append(im.edited, old.file)
	}
	old.file.edits[old.index] = text
	return end(StatusUpdated, "")
}

// warnOfDrift points out changes that matter and that an update leaves to a person.
func (im *importer) warnOfDrift(tool Tool, old *existingContract) {
	warn := func(format string, args ...any) {
		im.report.Warnings = append(im.report.Warnings, old.file.Name+": "+fmt.Sprintf(format, args...))
	}
	// Contracts that older releases imported do not keep the server's hints, so they do not show whether the server
	// once said that the tool is read-only.
	unmarked := tool.IsMCP && old.node.Get(importedKey) == nil
	if !tool.ReadOnly && (tool.Writes || unmarked || old.node.Get("mcp").Get("annotations").Get("readOnlyHint").IsTrue()) && strings.EqualFold(old.node.Get("permission").Scalar(), string(contract.Read)) {
		warn("%s has permission: read, but the source does not say that it is read-only", im.nameOf(tool))
	}
	if im.Upstream != "" && old.node.Get("upstream") == nil {
		im.unrouted = append(im.unrouted, im.nameOf(tool))
	}
	if tool.Route != nil && old.upstream("path") != "" && !sameOperation(old.node, tool) {
		warn("its upstream differs from the source's, which is %s", im.upstreamNode(tool).Without("name").JSON())
	}
}

// findRemoved lists the contracts that seem to come from this source, by prefix
// and upstream, and that it no longer has.
func (im *importer) findRemoved(list *List) {
	listed, upstreams := map[string]bool{}, []string{cmp.Or(im.Upstream, list.API)}
	for _, skipped := range list.Skipped {
		listed[skipped.Tool] = true
	}
	var matched []string
	for _, tool := range list.Tools {
		listed[tool.Name] = true
		if old := im.latest[im.nameOf(tool)]; old != nil && !slices.Contains(matched, old.upstream("name")) {
			matched = append(matched, old.upstream("name"))
		}
	}
	if im.Upstream == "" && len(matched) > 0 {
		upstreams = matched
	}
	for _, name := range jsonvalue.Keys(im.latest) {
		old := im.latest[name]
		bare, prefixed := strings.CutPrefix(name, im.Prefix)
		if prefixed && !listed[bare] && !listed[old.upstream("tool")] && slices.Contains(upstreams, old.upstream("name")) {
			im.report.add(Outcome{Tool: name, Status: StatusRemoved, File: old.file.Name, Version: old.version.String()})
		}
	}
}
