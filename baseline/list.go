package baseline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/format/record"
	"github.com/rowproof/rowproof/internal/store"
)

// State is what a folder under a folder of snapshots holds. Later versions may add states.
type State string

// The states.
const (
	StateFinished State = "finished"
	// StateUnfinished is a snapshot that is being written, or whose run was killed.
	StateUnfinished State = "unfinished"
	// StateUnreadable is a folder that cannot be listed, or whose manifest is lost or cannot be used.
	StateUnreadable State = "unreadable"
	// StatePruning is what remains of a snapshot that [Prune] began to remove.
	StatePruning State = "pruning"
)

// Entry describes one folder. Only a finished snapshot has the fields after Problem.
type Entry struct {
	Path string `json:"path"`
	// Name is the path from the folder of snapshots, with forward slashes.
	Name  string `json:"name"`
	State State  `json:"state"`
	// Problem says what is wrong with the folder, its files or its records. Its wording may change.
	Problem string `json:"problem,omitempty"`

	DataTime time.Time         `json:"data_time,omitzero"`
	Position rowproof.Position `json:"position,omitzero"`
	Scope    Scope             `json:"scope,omitzero"`
	Tables   int               `json:"tables"`
	Rows     int64             `json:"rows"`
	Bytes    int64             `json:"bytes"`
	// Proof is the outcome that counts: damage, else a mismatch, else the best that any record has.
	// A file that is missing or has another size is damage, with or without a record.
	Proof diff.Outcome `json:"proof,omitempty"`
	// Records has the last record of each outcome, the oldest first.
	Records []diff.Record `json:"records,omitempty"`
}

// List describes the snapshots under a folder or a prefix, as deep as [Latest] looks. The
// finished ones come first, in the order of their data_time. It reads no Parquet file.
//
// It fails with [ErrNoSnapshot] if it finds nothing at all.
func List(ctx context.Context, under string) ([]Entry, error) {
	_, all, err := survey(store.NewRun(ctx), under)
	if err != nil {
		return nil, err
	}
	entries := make([]Entry, len(all))
	for i, s := range all {
		entries[i] = s.Entry
	}
	return entries, nil
}

// surveyed is an entry, and what pruning needs beside it.
type surveyed struct {
	Entry
	place        place
	candidate    candidate
	manifestHash string
	series       seriesKey
	// lacking names the columns that each table is stored without.
	lacking  map[rowproof.TableName]string
	holdings []holding
	// oddFile is a listed file that is a link, lies behind one, or is no regular file.
	oddFile string
	// links are the ways by which it, or a file of it, lies in another place.
	links []store.Path
}

func survey(ctx context.Context, under string) (store.Path, []*surveyed, error) {
	root, err := parseFolder("folder of snapshots", under)
	if err != nil {
		return root, nil, err
	}
	places, err := findPlaces(ctx, root)
	if err != nil {
		return root, nil, err
	}
	if len(places) == 0 {
		return root, nil, fmt.Errorf("%w under %s", ErrNoSnapshot, root)
	}
	var finished, others []*surveyed
	for _, p := range places {
		s := surveyPlace(ctx, p)
		if s.State == StateFinished {
			finished = append(finished, s)
		} else {
			others = append(others, s)
		}
	}
	slices.SortStableFunc(finished, func(a, b *surveyed) int {
		return cmp.Or(a.DataTime.Compare(b.DataTime), a.candidate.created.Compare(b.candidate.created), strings.Compare(a.Name, b.Name))
	})
	return root, append(finished, others...), ctx.Err()
}

func surveyPlace(ctx context.Context, p place) *surveyed {
	s := &surveyed{Entry: Entry{Path: p.dir.String(), Name: p.name}, place: p}
	if p.linked {
		s.links = append(s.links, p.dir)
	}
	err := p.err
	switch {
	case err != nil:
	case p.hasManifest:
		err = s.describe(ctx)
	case p.lostManifest:
		err = errors.New("the folder has a snapshot's files and no manifest.json. Put the manifest back from a copy")
	case p.hasClaim:
		s.State = StateUnfinished
		s.Problem = "the snapshot is being written, or its run was killed. To finish a killed run, repeat its baseline command with: --resume"
	default:
		s.State = StatePruning
		s.Problem = "a prune began to remove this snapshot. Run prune again to remove the rest"
	}
	if err != nil {
		s.Entry = Entry{Path: s.Path, Name: s.Name, State: StateUnreadable, Problem: err.Error()}
	}
	return s
}

// describe fills in a folder that has a manifest.
func (s *surveyed) describe(ctx context.Context) error {
	dir := s.place.dir.Fresh() // so that the listing of its files is not kept
	if err := dir.Preload(ctx); err != nil {
		return err
	}
	m, err := readManifest(ctx, dir)
	if err != nil {
		return err
	}
	if s.manifestHash, err = record.ManifestHash(ctx, dir); err != nil {
		return err
	}
	s.State = StateFinished
	s.DataTime = m.DataTime
	s.Position = m.Position
	s.Scope = m.Scope
	s.Tables = len(m.Tables)
	for _, t := range m.Tables {
		s.Rows += t.Rows
	}
	for _, file := range m.files() {
		s.Bytes += file.Bytes
	}
	s.candidate = newCandidate(s.Path, &m, s.place.written)
	s.series = seriesOf(s.Name, &m)
	s.lacking = lackingColumns(&m)
	s.holdings = holdingsOf(&m)

	s.readRecords(ctx)
	look, err := lookAtFiles(ctx, dir, m.files())
	s.oddFile = look.odd
	for _, link := range look.links {
		s.links = append(s.links, s.place.dir.Join(link))
	}
	if look.lost != "" {
		s.Proof = diff.OutcomeDamaged
		s.Problem = look.lost + " is missing or has another size. Run rowproof verify on this snapshot for the details"
	}
	return err
}

func (s *surveyed) readRecords(ctx context.Context) {
	folder, err := record.Beside(s.place.dir)
	if err == nil {
		s.Records, err = folder.Read(ctx, s.manifestHash)
	}
	s.Proof = record.Standing(s.Records)
	if err != nil { // the unread record may be the only proof, or the only sign of damage
		s.Proof = diff.OutcomeUnknown
		s.Problem = err.Error()
	}
}

func (m *Manifest) files() (files []File) {
	for _, t := range m.Tables {
		files = append(files, t.Files...)
	}
	return files
}

// filesLook is what listing a snapshot's folders shows of its files.
type filesLook struct {
	// lost is the first that is missing, or has another size. odd is the first that is a link, lies behind one, or is no regular file.
	lost, odd string
	// links has each that is a link, or lies behind one.
	links []string
}

func lookAtFiles(ctx context.Context, dir store.Path, files []File) (look filesLook, _ error) {
	found := make(map[string]store.Info)
	listed := make(map[string]bool)
	for _, file := range files {
		reached := "."
		for level := range strings.SplitSeq(file.Path, "/") {
			if !listed[reached] {
				listed[reached] = true
				entries, err := dir.Join(reached).List(ctx)
				if err != nil && !errors.Is(err, fs.ErrNotExist) {
					return look, err
				}
				for _, entry := range entries {
					found[path.Join(reached, entry.Name)] = entry
				}
			}
			reached = path.Join(reached, level)
			if found[reached].Link {
				look.odd = cmp.Or(look.odd, file.Path)
				look.links = append(look.links, file.Path)
			}
		}
		info, present := found[file.Path]
		if info.Err != nil && !errors.Is(info.Err, fs.ErrNotExist) {
			return look, info.Err
		}
		if present && !info.Regular {
			look.odd = cmp.Or(look.odd, file.Path)
		}
		if !info.Regular || info.Size != file.Bytes {
			look.lost = cmp.Or(look.lost, file.Path)
		}
	}
	return look, nil
}
