package tools

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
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
	api    string
	lock   *workspace.Lock
	report *Report
	*contracts
	created  map[string]string
	edited   []*contractFile
	unrouted []string // existing contracts that name no upstream
}

// Import writes the tools as contracts in the workspace at dir.
func Import(dir string, list *List, options Options) (*Report, error) {
	found, err := scanContracts(dir)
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
	im := &importer{Options: options, api: list.API, lock: lock, report: report, contracts: found, created: map[string]string{}}
	for i, tool := range list.Tools {
		if tool.Route != nil && im.latest[im.Prefix+tool.Name] == nil { // We choose the name of a new OpenAPI operation, so it can be shortened.
			tool.Name = ShortName(tool.Name, im.Prefix)
			list.Tools[i].Name = tool.Name
		}
		if old := im.latest[im.nameOf(tool)]; old != nil {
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

// nameOf returns the name of a tool's contract. If no prefix was given and a contract already runs this tool on this
// upstream, that contract keeps its name.
func (im *importer) nameOf(tool Tool) string {
	if old := im.latest[tool.Name]; im.Prefix == "" && im.Upstream != "" && (old == nil || old.upstream("name") != im.Upstream) {
		if name := im.renamed[[2]string{im.Upstream, tool.Name}]; name != "" {
			return name
		}
	}
	return im.Prefix + tool.Prefix + tool.Name
}

func (im *importer) save(dir string) error {
	for _, name := range jsonvalue.Keys(im.created) {
		if err := source.CreateFile(filepath.Join(dir, filepath.FromSlash(name)), []byte(im.created[name])); err != nil {
			return err
		}
	}
	for _, file := range im.edited {
		if err := source.ReplaceText(filepath.Join(dir, filepath.FromSlash(file.Name)), file.edited()); err != nil {
			return err
		}
	}
	return nil
}

const firstVersion = "1.0.0"

func (im *importer) create(tool Tool) Outcome {
	name, text := im.nameOf(tool), im.contractText(tool)
	if err := checkLoads(text); err != nil {
		return Outcome{Tool: name, Status: StatusSkipped, Reason: err.Error()}
	}
	if paths := likelyPaths(tool); len(paths) > 0 && hasPartArgument(tool) {
		im.report.Warnings = append(im.report.Warnings, fmt.Sprintf("%s has an argument named %s, so it cannot have paths: guard %s with a rule",
			name, contract.PartName, strings.Join(paths, ", ")))
	}
	file := im.paths.choose(contractsDir, name, ".yaml")
	im.created[file] = text
	return Outcome{Tool: name, Status: StatusAdded, File: file, Version: firstVersion}
}
