package policy

// The tests of package analysis draw their policies and calls from this package's generators.
var (
	DrawEnvironment, DrawSet, DrawRequest = drawEnvironment, drawSet, drawRequest
	Load, Combine, IDs, Summary           = load, combine, ids, summary
)

const PermitAll = permitAll

func FaultyTexts() (texts []string) {
	for _, c := range faulty {
		texts = append(texts, c.text)
	}
	return texts
}
