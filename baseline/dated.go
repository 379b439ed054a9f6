package baseline

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/rowproof/rowproof/internal/base/limits"
	"github.com/rowproof/rowproof/internal/base/work"
	"github.com/rowproof/rowproof/internal/format/layout"
	"github.com/rowproof/rowproof/internal/mysql/conn"
	"github.com/rowproof/rowproof/internal/source/locate"
	"github.com/rowproof/rowproof/internal/store"
)

// nameAttempts is how many seconds' names are tried while other runs take them.
const nameAttempts = 60

// CreateDated is [Create] into a new folder under parent, and returns that folder. Its name
// is the time in UTC at which the run began, such as 2026-01-31T020000Z.
//
// With Options.Resume, it first tries to finish the last run of the same database and scope, if
// that was cut short. What cannot be continued is removed, and the snapshot gets a new name.
func CreateDated(ctx context.Context, source, parent string, opts Options) (dir string, _ *Manifest, _ error) {
	ctx = store.NewRun(ctx)
	root, err := parseFolder("output", parent)
	if err != nil {
		return "", nil, err
	}
	isSnapshot, err := layout.IsSnapshot(ctx, root)
	if err != nil {
		return "", nil, err
	}
	if isSnapshot {
		return "", nil, fmt.Errorf("%w: %s is a snapshot itself, and cannot hold dated snapshots. Name the folder above it", ErrTaken, root)
	}
	if opts.Resume && locate.Parse(source).IsServer() {
		dir, m, err := resumeDated(ctx, source, root, opts)
		if !errors.Is(err, errNothingToResume) {
			return dir, m, err
		}
	}
	return createUnderNewName(ctx, source, root, opts)
}

func createUnderNewName(ctx context.Context, source string, root store.Path, opts Options) (string, *Manifest, error) {
	for range nameAttempts {
		now := time.Now()
		dir := root.Fresh().Join(layout.DatedName(now))
		taken, err := dir.Exists(ctx)
		if err != nil {
			return "", nil, err
		}
		if !taken {
			m, err := Create(ctx, source, dir.String(), opts)
			if !errors.Is(err, ErrTaken) {
				return dir.String(), m, err
			}
		}
		if err := work.Sleep(ctx, time.Until(now.Truncate(time.Second).Add(time.Second))); err != nil {
			return "", nil, err
		}
	}
	return "", nil, fmt.Errorf("%w: other runs took each of %d names under %s. Run again", ErrTaken, nameAttempts, root)
}

// resumeDated fails with errNothingToResume if a new snapshot has to be begun.
func resumeDated(ctx context.Context, source string, root store.Path, opts Options) (string, *Manifest, error) {
	address, err := conn.ParseAddress(source)
	if err != nil {
		return "", nil, err
	}
	places, err := findPlaces(ctx, root)
	if err != nil {
		return "", nil, err
	}
	places = slices.DeleteFunc(places, func(p place) bool { return !layout.IsDatedName(p.name) || p.linked })
	opts.onlyResume = true
	for i, p := range slices.Backward(places) {
		if !p.hasClaim || p.hasManifest {
			continue
		}
		earlier, err := readNewestCheckpoint(ctx, p.dir)
		if err != nil {
			return "", nil, err
		}
		// A folder with no checkpoint has nothing that any run could continue from.
		if earlier != nil && (!earlier.isOf(address.Database(), opts) || earlier.isOvertaken(ctx, places[i+1:])) {
			continue
		}
		m, err := Create(ctx, source, p.dir.String(), opts)
		switch {
		case errors.Is(err, ErrTaken): // its writer is alive
		case errors.Is(err, errNothingToResume):
			root.RemoveIfEmpty(ctx, p.name)
		default:
			return p.dir.String(), m, err
		}
	}
	return "", nil, errNothingToResume
}

// readNewestCheckpoint gives nil if the folder has none that can be used. The folder is not held, so its writer may be alive.
func readNewestCheckpoint(ctx context.Context, dir store.Path) (*checkpoint, error) {
	number, err := (&leftovers{dir: dir}).findNewest(ctx)
	var text []byte
	if number > 0 && err == nil {
		text, err = dir.Join(layout.CheckpointName(number)).ReadFile(ctx, limits.Manifest)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, store.ErrChanged) {
		return nil, err
	}
	c, _ := parseCheckpoint(text) // the run that holds the folder says what is wrong with it
	return c, nil
}

// isOf reports whether the checkpoint is of a run with a database and a scope.
func (c *checkpoint) isOf(database string, opts Options) bool {
	sameScope := slices.Equal(c.Asked.Tables, opts.Scope.Tables) && slices.Equal(c.Asked.Exclude, opts.Scope.Exclude)
	return sameScope && slices.Equal(c.Scope.Schemas, schemasNamed(database))
}

// isOvertaken reports whether one of some later folders has a finished snapshot of the checkpoint's scope.
// To continue the older run would then give no newer data.
func (c *checkpoint) isOvertaken(ctx context.Context, later []place) bool {
	return slices.ContainsFunc(later, func(p place) bool {
		m, err := readManifest(ctx, p.dir)
		return err == nil && m.Scope.key() == c.Scope.key()
	})
}
