package decide

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/guard"
	"github.com/dogwood-cli/dogwood/internal/guard/shell"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/policy"
)

// The ids under which the shell guard stops a command that is past a limit, or has an opaque part.
const (
	ShellRule  = "shell"
	OpaqueRule = "shell-opaque"
)

// partsPlace is added to Options.Unknown if a record lacks something that the parts are computed from.
var partsPlace = jsonvalue.Path{contract.PartsName}

// findParts finds the call's parts. Only this step uses the disk, which may be nil, so that deciding the call
// again gives the same answer.
func (j *judge) findParts(disk Disk) {
	if j.AskedDisk = disk != nil; j.AskedDisk {
		j.tagServedFolders(disk)
		j.resolveArguments(disk)
	}
	if !j.Tool.HasParts() {
		return
	}
	if j.lacksParts() {
		j.Options.Unknown = append(slices.Clip(j.Options.Unknown), partsPlace)
		return
	}
	if j.Tool.Shell != nil {
		j.readCommand(disk)
	}
	j.Parts = append(pathParts(j.Decision), j.commandParts...)
}

func (j *judge) lacksParts() bool {
	var needed [][]string
	for _, tag := range guard.FolderTags {
		needed = append(needed, jsonvalue.Path{"tags", tag})
	}
	for _, name := range j.Tool.PartArguments() {
		needed = append(needed, jsonvalue.Path{"args", name})
	}
	return j.Options.DiskUnknown || slices.ContainsFunc(needed, j.Options.Unknown.Touches)
}

// pathParts returns the parts of the arguments that are listed under paths.
func pathParts(d *Decision) (parts []guard.Part) {
	folders := d.Call.Folders()
	for _, written := range d.Tool.PathsIn(d.Arguments) {
		parts = append(parts, folders.ArgumentParts(written, effectsOf(d.Tool.Contract))...)
	}
	return parts
}

func effectsOf(tool *contract.Contract) guard.Effects {
	if tool.Permission == contract.Read {
		return guard.Read
	}
	return guard.Read | guard.Write
}

// readCommand finds the parts of a shell command. A path that passes a link is two parts.
func (j *judge) readCommand(disk Disk) {
	folders := j.Call.Folders()
	command, _ := j.Arguments[j.Tool.Shell.Argument].(string)
	j.commandParts, j.pastLimit = shell.Parts(command, folders, func(pattern string) (matches []string, expanded bool) {
		if disk != nil {
			matches, expanded = disk.Glob(pattern)
		}
		if j.HasUnexpanded = j.HasUnexpanded || !expanded; expanded {
			if j.Globs == nil {
				j.Globs = map[string][]string{}
			}
			j.Globs[pattern] = matches
		}
		return matches, expanded
	})
	for _, part := range j.commandParts {
		if part.Written == "" || disk == nil {
			continue
		}
		target := j.follow(disk, part.Written)
		if j.ownPart == nil && touchesOwnFiles(target, part.Effects) {
			j.NamesOwnFiles, j.ownPart = true, &part
		}
		if target.Real != "" {
			linked := folders.PathPart(target.Real, part.Effects)
			linked.UsedBy = part.UsedBy
			j.commandParts = append(j.commandParts, linked)
		}
	}
}

func (j *judge) opaquePart() *guard.Part {
	if at := slices.IndexFunc(j.Parts, func(p guard.Part) bool { return p.Kind == guard.Opaque }); at >= 0 {
		return &j.Parts[at]
	}
	return nil
}

func (j *judge) checkShell() bool {
	switch opaque := j.opaquePart(); {
	case j.Tool.Shell == nil:
	case j.Options.Unknown.Touches(partsPlace):
		return j.failed("the shell guard", jsonvalue.Masked, RuleViolation, "")
	case j.pastLimit != nil:
		j.Policies = []string{ShellRule}
		return j.refuse(RuleViolation, "Send it as several smaller commands: "+j.pastLimit.Error()+".")
	case opaque != nil && j.Tool.Shell.Opaque == contract.DenyOpaque:
		j.Policies = []string{OpaqueRule}
		return j.refuse(RuleViolation, Sentences("Write the command out plainly, so that it can be read before it runs.", j.about(opaque)))
	}
	return true
}

// confirmOpaque makes an allowed call wait for a person if it has an opaque part.
func (j *judge) confirmOpaque() {
	if opaque := j.opaquePart(); opaque != nil && j.Effect == policy.Allow && j.Tool.Shell.Opaque == contract.ConfirmOpaque {
		j.Effect, j.Policies, j.Part = policy.Confirm, []string{OpaqueRule}, opaque
		j.Message = Sentences("Some of this command cannot be read before it runs.", j.about(opaque))
	}
}

func (j *judge) about(part *guard.Part) string {
	return "It is about " + PartInWords(j.Decision, *part) + "."
}

// PartInWords names a part for a message. A part is a piece of an argument, and the masks would not
// recognise a piece of a masked value. So if that argument is masked, the part is named only by words
// that the masks leave visible.
func PartInWords(d *Decision, part guard.Part) string {
	if PartsAreMasked(d) {
		if part.Args, part.Path = nil, path.Base(part.Path); part.Kind != guard.Opaque && !MayShow(d, cmp.Or(part.Program, part.Path)) {
			return "a masked part of the call"
		}
	}
	return Clip(Filter(d).Wording(part.String(), d.Masked.Secrets), 120)
}

// MayShow reports whether a word from one of a call's parts can be shown without revealing a masked value.
func MayShow(d *Decision, word string) bool {
	if !PartsAreMasked(d) {
		return true
	}
	masked, _ := ParseArguments(d.Masked.JSON)
	shown := d.Tool.PathsIn(masked)
	if d.Tool.Shell != nil {
		command, _ := masked[d.Tool.Shell.Argument].(string)
		shown = append(shown, command)
	}
	return slices.ContainsFunc(shown, func(text string) bool { return strings.Contains(text, word) })
}

// PartsAreMasked reports whether a mask hides any of the arguments that a call's parts come from.
func PartsAreMasked(d *Decision) bool {
	return slices.ContainsFunc(d.Tool.PartArguments(), func(name string) bool { return d.Masked.Hidden.Touches(jsonvalue.Path{name}) })
}

// LacksParts reports whether a call's record lacks something that its parts rest on.
func LacksParts(d *Decision) bool { return d.Options.Unknown.Touches(partsPlace) }
