package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"
)

// ClaimName is the file that marks a folder as unfinished.
const ClaimName = ".rowproof-claim"

// ErrTaken reports a folder that is finished, holds other files, or is being written.
var ErrTaken = errors.New("the output folder is taken")

// Rules say what a claimed folder will hold.
type Rules struct {
	// Seal is the file that is written last, and makes the folder finished.
	Seal string
	// Holds says what such a folder is, if not a snapshot.
	Holds string
	// Ours matches the paths of the other files. Only these are ever removed.
	Ours *regexp.Regexp
	// Harmless, if set, tells the names that do not keep a folder from counting as empty.
	Harmless func(name string) bool
	// Salvage, if set, is called once the folder is held. It names those of a dead writer's files that are to stay.
	Salvage func(context.Context) (kept map[string]bool, _ error)
	// Access is that of local files and folders. An object store has its own policy.
	Access Access
	// Lease is how long a claim in an object store must stand still to count as a dead writer's.
	// Zero is 30 seconds. All writers of a folder must agree on it.
	Lease time.Duration
}

// Folder is one that this process alone may write. End it with Commit or Abandon.
type Folder interface {
	// Create may be called from many goroutines.
	Create(ctx context.Context, name string) (Writer, error)
	// Flush waits for the files that were given to [FinishSoon], and fails if one could not be stored.
	Flush(ctx context.Context) error
	// Remove takes back a file that was finished.
	Remove(ctx context.Context, name string) error
	// Commit writes the seal, after all that was finished is durable.
	Commit(ctx context.Context, seal []byte) error
	// Abandon removes what was written, even if ctx has ended. If it cannot, the next claim does.
	Abandon(ctx context.Context)
	// Drop stops holding the folder and leaves all its files, as a killed process does.
	Drop()
}

// Writer is a file that no reader sees until it is finished.
type Writer interface {
	io.Writer
	Finish() error
	// Discard does nothing after Finish.
	Discard()
}

// Claim takes a folder that is new, empty, or left by a writer that died.
func (p Path) Claim(ctx context.Context, rules Rules) (Folder, error) {
	return p.files.Claim(ctx, p.key, rules)
}

// Kept gives the files that a claim leaves in place.
func (r Rules) Kept(ctx context.Context) (map[string]bool, error) {
	if r.Salvage == nil {
		return nil, nil
	}
	return r.Salvage(ctx)
}

// CheckFree fails with [ErrTaken] unless a folder that holds these names may be claimed.
func (r Rules) CheckFree(dir string, names []string) error {
	switch {
	case slices.Contains(names, r.Seal):
		return fmt.Errorf("%w: %s holds %s, which rowproof never overwrites. Choose another folder", ErrTaken, dir, cmp.Or(r.Holds, "a snapshot"))
	case !slices.Contains(names, ClaimName) && slices.ContainsFunc(names, r.occupies):
		return fmt.Errorf("%w: %s is not empty. Choose a new folder", ErrTaken, dir)
	}
	return nil
}

// occupies reports whether a file or a folder, given by its path, makes its folder not empty.
func (r Rules) occupies(name string) bool {
	top, _, _ := strings.Cut(name, "/")
	return top != "lost+found" && (r.Harmless == nil || !r.Harmless(top))
}

// Busy gives [ErrTaken] for a folder that a live writer holds.
func Busy(dir string) error {
	return fmt.Errorf("%w: another rowproof is writing to %s. Wait for that run to end", ErrTaken, dir)
}
