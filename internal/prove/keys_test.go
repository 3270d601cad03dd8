package prove

import (
	"slices"
	"strings"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/contract"
)

// A check that the encoding does not know of would let `always` be proved past it.
func TestProofsAccountForEveryKeyOfAContract(t *testing.T) {
	known := strings.Fields(`
		name version permission input_schema inputSchema upstream groups allowed_roles owner tenant rules sql derive totals confirm
		paths shell labels remember idempotent error_when`)
	// These act after Decide, or not on calls at all. They can only stop a call or a result.
	harmless := strings.Fields(`
		description output_schema outputSchema output_check sensitive_fields output result_rules refused_when deduplicates timeout max_timeout fallback mocks
		rate_limit rate_limit_key max_concurrency cache retries breaker record_results approvals lint mcp $schema`)
	for _, key := range contract.Keys() {
		if !slices.Contains(known, key) && !slices.Contains(harmless, key) {
			t.Errorf("encode %s in call.decide, if only as a free term as the SQL guard is, or list it as harmless", key)
		}
	}
}
