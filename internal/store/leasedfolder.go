package store

// Invariant: a folder that has files of ours and no seal also has a claim, by
// which the next writer knows that it may clear them. So the claim is written
// first and removed last. No file is ever overwritten, so a writer that has
// lost its lease and does not know it yet cannot replace the winner's files.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
)

// leasedFolder is a [Folder] in an object store.
type leasedFolder struct {
	rules        Rules
	objects      ObjectStore
	key          string
	lease        *lease
	stopRenewing func()
	background   *Background
}

func (o *objectFS) Claim(ctx context.Context, key string, rules Rules) (Folder, error) {
	f := &leasedFolder{rules: rules, objects: o.objects, key: key, background: NewBackground(ctx)}
	if err := f.checkFree(ctx); err != nil {
		return nil, err
	}
	f.lease = &lease{objects: o.objects, folder: key, length: cmp.Or(rules.Lease, defaultLease)}
	if err := f.lease.acquire(ctx); err != nil {
		return nil, f.explainConflict(err)
	}
	f.stopRenewing = f.lease.keepRenewing(ctx)
	if err := f.lease.checkConditions(ctx); err != nil {
		f.Drop()
		f.removeLoneClaim(ctx)
		return nil, err
	}
	// Another writer may have finished since the first check.
	kept, err := rules.Kept(ctx)
	if err == nil {
		err = f.clearIfFree(ctx, kept)
	}
	if err != nil {
		f.Drop()
		if errors.Is(err, ErrTaken) {
			_ = f.remove(ctx, ClaimName)
		}
		return nil, err
	}
	return f, nil
}

func (f *leasedFolder) address() string { return f.objects.Address(f.key) }

func (f *leasedFolder) keyOf(name string) string { return path.Join(f.key, name) }

func (f *leasedFolder) nameOf(key string) string { return strings.TrimPrefix(key, KeyPrefix(f.key)) }

// explainConflict words errConflict for the user, and passes any other error on.
func (f *leasedFolder) explainConflict(err error) error {
	if errors.Is(err, errConflict) {
		return Busy(f.address())
	}
	return err
}

// names lists the files below the folder, as they are now.
func (f *leasedFolder) names(ctx context.Context) (names []string, err error) {
	err = f.objects.Walk(ctx, f.key, Listing{Recursive: true}, func(entry Entry) bool {
		if entry.Regular {
			names = append(names, f.nameOf(entry.Key))
		}
		return true
	})
	return names, err
}

func (f *leasedFolder) checkFree(ctx context.Context) error {
	names, err := f.names(ctx)
	if err != nil {
		return err
	}
	return f.rules.CheckFree(f.address(), names)
}

// checkHeld fails once the claim is known to be another writer's.
func (f *leasedFolder) checkHeld() error {
	if f.lease.isLost() {
		return fmt.Errorf("%w: another rowproof has taken over %s, since this one stalled. Wait for that run to end", ErrTaken, f.address())
	}
	return nil
}

// put writes a small file that must be new.
func (f *leasedFolder) put(ctx context.Context, name string, content []byte) error {
	_, err := f.lease.put(ctx, f.keyOf(name), content, Absent)
	return f.explainConflict(err)
}

func (f *leasedFolder) remove(ctx context.Context, name string) error {
	return f.objects.Remove(ctx, f.keyOf(name))
}

// removeLoneClaim removes the claim, unless it marks a dead writer's files as unfinished.
func (f *leasedFolder) removeLoneClaim(ctx context.Context) {
	ctx, cancel := cleanupContext(ctx)
	defer cancel()
	names, err := f.names(ctx)
	if err == nil && slices.Equal(names, []string{ClaimName}) {
		_ = f.remove(ctx, ClaimName)
	}
}

func cleanupContext(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), cleanupTime)
}

// abortUploads ends our unfinished uploads, if a policy lets it. They are invisible to readers, and only cost storage.
func (f *leasedFolder) abortUploads(ctx context.Context) {
	f.objects.AbortUploads(ctx, f.key, func(key string) bool { return f.rules.Ours.MatchString(f.nameOf(key)) })
}

// clearIfFree removes what an unfinished run wrote, but for kept, and nothing else. A sealed folder is ErrTaken.
func (f *leasedFolder) clearIfFree(ctx context.Context, kept map[string]bool) error {
	if err := f.checkFree(ctx); err != nil {
		return err
	}
	f.abortUploads(ctx)
	names, err := f.names(ctx)
	if err != nil {
		return err
	}
	for _, name := range names {
		if !f.rules.Ours.MatchString(name) || kept[name] {
			continue
		}
		if err := f.remove(ctx, name); err != nil {
			return err
		}
	}
	return nil
}

func (f *leasedFolder) Create(ctx context.Context, name string) (Writer, error) {
	return &objectWriter{ctx: ctx, folder: f, name: name}, f.checkHeld()
}

func (f *leasedFolder) Flush(ctx context.Context) error { return f.background.Wait(ctx) }

func (f *leasedFolder) Remove(ctx context.Context, name string) error {
	if err := f.checkHeld(); err != nil {
		return err
	}
	if err := f.background.Wait(ctx); err != nil {
		return err
	}
	return f.remove(ctx, name)
}

func (f *leasedFolder) Commit(ctx context.Context, seal []byte) error {
	if err := f.background.Wait(ctx); err != nil {
		return err
	}
	if err := f.lease.renew(ctx); err != nil {
		return cmp.Or(f.checkHeld(), err)
	}
	if err := f.put(ctx, f.rules.Seal, seal); err != nil {
		return err
	}
	f.Drop()
	f.abortUploads(ctx)          // a start that was repeated, since its answer was lost, leaves one
	_ = f.remove(ctx, ClaimName) // one that stays is harmless
	return nil
}

func (f *leasedFolder) Abandon(ctx context.Context) {
	ctx, cancel := cleanupContext(ctx)
	defer cancel()
	// A write that is broken off may yet be stored, after the folder has been cleared.
	waiting, stopWaiting := context.WithTimeout(ctx, cleanupTime/2)
	defer stopWaiting()
	_ = f.background.Wait(waiting)
	f.Drop()
	if f.lease.renew(ctx) != nil { // the files may be another writer's by now
		return
	}
	// The seal may be there though its put failed, and the files must then stay.
	if f.clearIfFree(ctx, nil) == nil {
		_ = f.remove(ctx, ClaimName)
	}
}

func (f *leasedFolder) Drop() {
	f.background.Stop()
	f.stopRenewing()
}
