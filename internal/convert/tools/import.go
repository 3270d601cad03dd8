package tools

import (
	"cmp"
	"embed"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/convert/yamledit"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/schema"
	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/wording"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// Options say how tools become contracts.
type Options struct {
	Upstream string // where the tools run
	Prefix   string // put before each name
	Update   bool   // bring existing contracts up to date
}

// What an import did with a tool.
const (
	StatusAdded      = "added"
	StatusUnchanged  = "unchanged"
	StatusDiffers    = "differs" // and was left as it is, without Update
	StatusUpdated    = "updated"
	StatusNewVersion = "new_version"
	StatusRemoved    = "removed" // from the source; its contract stays
	StatusSkipped    = "skipped"
)

// Outcome is what happened to one tool.
type Outcome struct {
	Tool    string `json:"tool"`
	Status  string `json:"status"`
	File    string `json:"file,omitzero"`
	Version string `json:"version,omitzero"`
	Reason  string `json:"reason,omitzero"`
}

// Report is the result of Import.
type Report struct {
	Tools    []Outcome      `json:"tools"`
	Summary  map[string]int `json:"summary"` // the count of each status
	Warnings []string       `json:"warnings"`
	// Upstream is set if the contracts name an upstream that the settings did not have.
	Upstream *UpstreamNotice `json:"upstream,omitzero"`
}

func (r *Report) add(outcome Outcome) {
	r.Tools = append(r.Tools, outcome)
	r.Summary[outcome.Status]++
}

// importer plans an import in memory, so that nothing is written until all is known.
type importer struct {
	Options
	api      string
	lock     *workspace.Lock
	report   *Report
	latest   map[string]*existing
	paths    fileNames
	created  map[string]string
	edited   []*contractFile
	unrouted []string // existing contracts that name no upstream
}

// Import writes the tools as contracts in the workspace at dir.
func Import(dir string, list *List, options Options) (*Report, error) {
	latest, paths, err := scanContracts(dir)
	if err != nil {
		return nil, err
	}
	lock, problems := workspace.LoadLock(os.DirFS(dir))
	if err := problems.Err(); err != nil {
		return nil, err
	}
	report := &Report{Summary: map[string]int{}, Warnings: append([]string{}, list.Warnings...)}
	for _, status := range []string{StatusAdded, StatusUnchanged, StatusDiffers, StatusUpdated, StatusNewVersion, StatusRemoved, StatusSkipped} {
		report.Summary[status] = 0
	}
	im := &importer{Options: options, api: list.API, lock: lock, report: report, latest: latest, paths: paths, created: map[string]string{}}
	for _, tool := range list.Tools {
		if old := latest[im.Prefix+tool.Name]; old != nil {
			report.add(im.update(tool, old))
		} else {
			report.add(im.create(tool))
		}
	}
	for _, skipped := range list.Skipped {
		report.add(Outcome{Tool: skipped.Tool, Status: StatusSkipped, Reason: skipped.Reason})
	}
	if len(im.unrouted) > 0 {
		report.Warnings = append(report.Warnings, fmt.Sprintf("existing contracts keep their keys, so set upstream: %s yourself, in each or in a match document, for %s",
			im.Upstream, wording.Some(im.unrouted)))
	}
	if im.Update {
		im.findRemoved(list)
	}
	return report, im.save(dir)
}

func (im *importer) save(dir string) error {
	for _, name := range jsonvalue.Keys(im.created) {
		if err := source.CreateFile(filepath.Join(dir, filepath.FromSlash(name)), []byte(im.created[name])); err != nil {
			return err
		}
	}
	for _, file := range im.edited {
		if err := replaceFile(filepath.Join(dir, filepath.FromSlash(file.Name)), file.edited()); err != nil {
			return err
		}
	}
	return nil
}

const firstVersion = "1.0.0"

func (im *importer) create(tool Tool) Outcome {
	name, text := im.Prefix+tool.Name, im.contractText(tool)
	if err := loads(text); err != nil {
		return Outcome{Tool: name, Status: StatusSkipped, Reason: err.Error()}
	}
	file := im.paths.choose(contractsDir, name, ".yaml")
	im.created[file] = text
	return Outcome{Tool: name, Status: StatusAdded, File: file, Version: firstVersion}
}

func (im *importer) contractText(tool Tool) string {
	permission := contract.Write
	if tool.ReadOnly {
		permission = contract.Read
	}
	return yamledit.Document(source.NewMap(
		source.Entry("name", source.NewText(im.Prefix+tool.Name)),
		source.Entry("version", source.NewText(firstVersion)),
		source.Entry("description", source.NewText(tool.Description)),
		source.Entry("permission", source.NewText(string(permission))),
		source.Entry("upstream", im.upstreamNode(tool)),
		source.Entry("input_schema", tool.Input),
		source.Entry("output_schema", tool.Output),
	))
}

func (im *importer) upstreamNode(tool Tool) *source.Node {
	switch {
	case tool.Route != nil:
		return tool.Route.Node(cmp.Or(im.Upstream, im.api))
	case im.Prefix != "":
		return source.NewMap(source.Entry("name", source.NewTextIfAny(im.Upstream)), source.Entry("tool", source.NewText(tool.Name)))
	}
	return source.NewTextIfAny(im.Upstream)
}

func (im *importer) update(tool Tool, old *existing) Outcome {
	name := im.Prefix + tool.Name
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
	published, next := im.lock.Published[name+"@"+old.version.String()] != "", nextVersion(old.version, old.node, want)
	if published {
		want = want.With("version", source.NewText(next.String()))
	}
	text, ok := old.file.rewritten(old.index, want)
	if !ok {
		return end(StatusSkipped, "its YAML cannot be edited safely, as anchors or merge keys share what changed: update it by hand")
	}
	if err := loads(im.contractText(tool)); err != nil {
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
func (im *importer) warnOfDrift(tool Tool, old *existing) {
	warn := func(format string, args ...any) {
		im.report.Warnings = append(im.report.Warnings, old.file.Name+": "+fmt.Sprintf(format, args...))
	}
	if tool.Writes && strings.EqualFold(old.node.Get("permission").Scalar(), string(contract.Read)) {
		warn("%s has permission: read, but the source says that it is not read-only", im.Prefix+tool.Name)
	}
	if im.Upstream != "" && old.node.Get("upstream") == nil {
		im.unrouted = append(im.unrouted, im.Prefix+tool.Name)
	}
	if tool.Route != nil && old.upstream("path") != "" {
		route := im.upstreamNode(tool)
		if !route.Without("name").Equal(old.node.Get("upstream").Without("name", "tool")) {
			warn("its upstream differs from the source's, which is %s", route.Without("name").JSON())
		}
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
		if old := im.latest[im.Prefix+tool.Name]; old != nil && !slices.Contains(matched, old.upstream("name")) {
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

// loads keeps one bad schema in a source from stopping the whole workspace. It
// offers $ref no files: a source has no business pulling in the workspace's.
func loads(text string) error {
	var documents []*source.Node
	file, problems := source.Read(path.Join(contractsDir, "imported.yaml"), strings.NewReader(text))
	if file != nil {
		documents, problems = source.Parse(file)
	}
	if len(documents) > 0 {
		_, _, problems = (&contract.Loader{Schemas: schema.Loader{Files: embed.FS{}}}).Load(documents[0], nil)
	}
	for _, problem := range problems {
		if problem.Severity == source.Error {
			return fmt.Errorf("its contract would not load: %s", problem.Message)
		}
	}
	return nil
}

// compiles reports whether a contract would load with this output schema.
func compiles(output *source.Node) bool {
	return loads((&importer{}).contractText(Tool{Name: "t", Description: "d", Input: source.NewMap(), Output: output})) == nil
}
