package gateway

import (
	"errors"
	"fmt"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/dogwood-cli/dogwood/internal/gateway/banktest"
	"github.com/dogwood-cli/dogwood/internal/testenv"
)

func TestNoWriteActsTwiceAndNoCapIsPassedHoweverTheToolEnds(t *testing.T) {
	testenv.Seed(t, 8)
	var banks []*banktest.Bank
	var urls []string
	for _, protocol := range banktest.Protocols {
		bank := banktest.Open(t, protocol)
		settings := fmt.Sprintf("upstreams: [%s, {name: shop, http: {url: %q}}]", bank.Upstream, bank.URL)
		banks, urls = append(banks, bank), append(urls, serveShop(t, settings, banktest.Files...).url)
	}
	rapid.Check(t, func(r *rapid.T) {
		customers := append(banktest.Customers.Draw(r, "customers"), banktest.Customers.Draw(r, "more")...)
		broken := make([]error, len(banks))
		var all sync.WaitGroup
		for i, bank := range banks {
			all.Go(func() {
				if err := bank.Admit(customers).Play(urls[i], "token"); err != nil {
					broken[i] = fmt.Errorf("%s: %w", bank.Upstream, err)
				}
			})
		}
		all.Wait()
		if err := errors.Join(broken...); err != nil {
			r.Fatal(err)
		}
	})
	for _, bank := range banks {
		if unseen := bank.Unseen(); len(unseen) > 0 {
			t.Errorf("%s: never tried %q", bank.Upstream, unseen)
		}
	}
}
