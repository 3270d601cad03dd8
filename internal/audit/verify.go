package audit

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dogwood-cli/dogwood/internal/audit/archive"
	"github.com/dogwood-cli/dogwood/internal/audit/journal"
	"github.com/dogwood-cli/dogwood/internal/audit/table"
)

// Verdict is what Verify found.
type Verdict struct {
	OK bool `json:"ok"`
	// Head holds the newest hash of each chain, joined by dots.
	Head     string         `json:"head"`
	Rows     int64          `json:"rows"`
	Files    int            `json:"files"`
	Chains   []ChainVerdict `json:"chains"`
	Problems []Problem      `json:"problems"`
	// Notes says which parts of the log were not there to be checked, and why.
	Notes []string `json:"notes"`
}

// ChainVerdict describes one chain: the records of one gateway and its successors.
type ChainVerdict struct {
	ID   string `json:"id"`
	Rows int64  `json:"rows"`
	Head string `json:"head"`
}

// Problem is a sign that the log was damaged or changed.
type Problem struct {
	File    string `json:"file,omitzero"`
	Message string `json:"message"`
}

// verifier gathers a verdict. The Source's mutex guards it while files are read.
type verifier struct {
	*Source
	Verdict
	// unseen has a key for each digest of the head that was passed to Verify. The value becomes false when the digest is found.
	// The keys never change, so the map can be read without the mutex.
	unseen  map[table.Digest]*bool
	checked map[*part]checkedPart
}

type checkedPart struct {
	footer *table.Footer
	err    error
}

// Verify reads every row and follows every chain. If head is the Head of an earlier verdict, the log must still contain it,
// however far the log has grown since. An error means that the log could not be reached. Damage is reported in the verdict.
func (s *Source) Verify(ctx context.Context, head string) (*Verdict, error) {
	v := &verifier{Source: s, unseen: map[table.Digest]*bool{}, checked: map[*part]checkedPart{}}
	var kept []table.Digest
	for text := range strings.FieldsFuncSeq(head, func(r rune) bool { return strings.ContainsRune(". ,\t\r\n", r) }) {
		var d table.Digest
		if err := d.UnmarshalText([]byte(text)); err != nil {
			return nil, fmt.Errorf("%.80q is not a head that verify printed: %w", text, err)
		}
		kept, v.unseen[d] = append(kept, d), new(true)
	}
	if !s.Exists() && len(kept) == 0 {
		return nil, fmt.Errorf("there is no audit log in %s", s)
	}
	if err := v.checkTables(ctx); err != nil {
		return nil, err
	}
	for _, name := range s.strays {
		v.report(&FileError{name, errStray})
	}
	for _, name := range s.damaged {
		v.report(&FileError{name, errors.New("this journal was found damaged; remove it once you have looked into that")})
	}
	var heads []string
	for _, h := range s.chains {
		end := v.follow(h)
		v.Chains = append(v.Chains, ChainVerdict{h.id, end.Rows, end.Hash.String()})
		if end.Rows > 0 {
			heads = append(heads, end.Hash.String())
		}
	}
	for _, d := range kept {
		if *v.unseen[d] {
			v.report(fmt.Errorf("the head %s is not in the log: the log was rewritten or cut short, or that head is among records that have left it", d))
		}
	}
	v.Head, v.OK = strings.Join(heads, "."), len(v.Problems) == 0
	return &v.Verdict, nil
}

func (v *verifier) checkTables(ctx context.Context) error {
	var tables []*part
	for _, h := range v.chains {
		tables = append(tables, sealedOnly(h.parts)...)
	}
	return v.eachPart(ctx, tables, func(p *part) error {
		foot, err := checkPart(ctx, p, func(_ table.Row, after table.Link) error {
			v.see(after)
			return nil
		})
		if _, away := errors.AsType[*archive.UnreachableError](err); away || ctx.Err() != nil {
			return errors.Join(err, ctx.Err())
		}
		v.locked(func() { v.checked[p] = checkedPart{foot, err} })
		return nil
	})
}

func (v *verifier) see(at table.Link) {
	if unseen := v.unseen[at.Hash]; unseen != nil {
		v.locked(func() { *unseen = false })
	}
}

func (v *verifier) report(err error) {
	if named, ok := errors.AsType[*FileError](err); ok {
		v.Problems = append(v.Problems, Problem{named.File, named.Err.Error()})
	} else if err != nil {
		v.Problems = append(v.Problems, Problem{Message: err.Error()})
	}
}

// follow checks that each file of a chain starts where the one before it ends,
// and returns the chain's head.
func (v *verifier) follow(h *history) table.Link {
	v.describe(h)
	at, known := h.start, true // known is false after a file whose final hash cannot be read
	v.see(at)
	head := at
	for _, p := range h.parts {
		v.Verdict.Files++
		if p.first <= at.Segment {
			v.report(p.fault(errOverlap))
		}
		known = known && p.first == at.Segment+1
		if p.journal {
			head = v.followJournal(p, head, known)
			at.Segment, known = p.last, false
			continue
		}
		found := v.checked[p]
		v.report(found.err)
		if found.footer == nil {
			at.Segment, known = p.last, false
			continue
		}
		if known && found.footer.Before != at {
			v.report(p.fault(errUnlinked))
		}
		at, head, known = found.footer.After, found.footer.After, true
		v.Rows += at.Rows - found.footer.Before.Rows
		if at.Segment == h.state.Sealed.Segment && at != h.state.Sealed {
			v.report(p.fault(fmt.Errorf("it is not the file that %s says was sealed", stateKey(h.id))))
		}
	}
	return head
}

// followJournal checks a journal. If the journal is the next one in its chain, the head advances over
// its outcomes, which will be sealed in this order. No other unsealed row has a fixed position yet.
func (v *verifier) followJournal(p *part, head table.Link, next bool) table.Link {
	h := table.Hasher{Link: head}
	v.report(p.fault(journal.Read(v.journals[p], p.size, func(row table.Row, intent bool) error {
		if v.Rows++; next && !intent {
			h.Add(row)
			v.see(h.Link)
		}
		return nil
	})))
	return h.Link
}

func (v *verifier) describe(h *history) {
	v.report(h.broken)
	for _, lost := range h.lost {
		v.report(lost)
	}
	for _, gap := range h.gaps() {
		v.report(errors.New(gap))
	}
	for _, p := range sealedOnly(h.obsolete) {
		if original := h.misplaced(p); original != nil {
			v.report(p.fault(fmt.Errorf("it is a copy of records in %s, under another day", original.name())))
		}
	}
	// An archive receives a chain's first sealed file just before the chain's
	// state file, so one file without a state is not a problem there.
	if tables := sealedOnly(h.parts); !h.hasState && len(h.parts) > 0 {
		if _, local := h.parts[0].store.(folder); local || len(tables) > 1 {
			v.report(&FileError{h.parts[0].store.Name(stateKey(h.id)), errors.New("it is missing, so the end of its chain is not known")})
		}
	}
	if through := h.expiry.Through; through.Segment > 0 {
		v.Notes = append(v.Notes, fmt.Sprintf("retention removed the first %d rows of chain %s, from before %s",
			through.Rows, h.id, h.expiry.Before.Format(time.RFC3339)))
	}
	if note := h.archivedNote(); note != "" && !slices.Contains(v.Notes, note) {
		v.Notes = append(v.Notes, note)
	}
}
