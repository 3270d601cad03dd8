package lsp

// The parts of the Language Server Protocol that this server reads and writes.

type object = map[string]any

// position counts from 0, and its characters in UTF-16 units.
type position struct {
	Line      int `json:"line"`
	Character int `json:"character"`
}

type span struct {
	Start position `json:"start"`
	End   position `json:"end"`
}

type textEdit struct {
	Range   span   `json:"range"`
	NewText string `json:"newText"`
}

type location struct {
	URI   string `json:"uri"`
	Range span   `json:"range"`
}

type diagnostic struct {
	Range    span   `json:"range"`
	Severity int    `json:"severity"`
	Code     string `json:"code"`
	Source   string `json:"source"`
	Message  string `json:"message"`
}

// params has the fields of every message that is handled.
type params struct {
	TextDocument struct {
		URI, Text string
		Version   int
	}
	ContentChanges []struct {
		Range *span
		Text  string
	}
	Position position
	Range    span
	Context  struct{ IncludeDeclaration bool }

	Capabilities struct {
		Workspace struct {
			DidChangeWatchedFiles struct{ DynamicRegistration bool }
			CodeLens              struct{ RefreshSupport bool }
		}
	}
}

const (
	syncIncremental = 2
	severityError   = 1
	severityWarning = 2
	kindField       = 5

	codeContentModified = -32801
)

var capabilities = object{
	"textDocumentSync":           object{"openClose": true, "change": syncIncremental, "save": true},
	"completionProvider":         object{"triggerCharacters": []string{".", `"`, "'", ":"}},
	"codeActionProvider":         object{"codeActionKinds": []string{"quickfix"}},
	"codeLensProvider":           object{},
	"hoverProvider":              true,
	"definitionProvider":         true,
	"referencesProvider":         true,
	"documentFormattingProvider": true,
}

// watching asks the editor to report files that other programs, such as git, change.
var watching = object{"registrations": []object{{
	"id": "files", "method": "workspace/didChangeWatchedFiles",
	"registerOptions": object{"watchers": []object{
		{"globPattern": "**/dogwood.{yaml,lock}"}, {"globPattern": "**/{contracts,policies,tests,questions,traces}/**"},
	}},
}}}
