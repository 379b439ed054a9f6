package baseline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/store"
)

// clockSlack is how far two machines' clocks may be apart.
const clockSlack = 10 * time.Minute

// PruneOptions adjust [Prune]. The Policy needs at least one count.
type PruneOptions struct {
	Policy Policy
	// DryRun decides, and changes nothing.
	DryRun bool
}

// Action is what [Prune] does with a folder.
type Action string

// The actions.
const (
	ActionKeep   Action = "keep"
	ActionRemove Action = "remove"
	// ActionLeave is for a folder that cannot be judged, or removed safely. It has no part in the policy.
	ActionLeave Action = "leave"
)

// Decision is what [Prune] made of one folder.
type Decision struct {
	Entry
	Action Action `json:"action"`
	// Series numbers the set of snapshots within which the policy applied, from 1.
	Series int    `json:"series,omitempty"`
	Keep   []Keep `json:"keep,omitempty"`
	// Warning says why the folder was left alone, or what stayed in it. Its wording may change.
	Warning string `json:"warning,omitempty"`
	// Error says why the action failed.
	Error string `json:"error,omitempty"`
}

// Prune removes the snapshots under a folder or a prefix that a policy does not
// keep, and returns a decision for each entry of [List].
//
// The policy applies to each series apart: the snapshots in one folder that are of
// one server and one scope. The newest of a series stays, and so does its newest proved one.
//
// Only the files that a manifest lists are removed, after the manifest itself.
// If Prune is killed, the next call removes the rest. If a snapshot cannot be
// removed, Prune goes on, and returns the decisions with an error. So it does for
// a folder in which another Prune is at work.
func Prune(ctx context.Context, under string, opts PruneOptions) ([]Decision, error) {
	if err := opts.Policy.validate(); err != nil {
		return nil, err
	}
	ctx = store.NewRun(ctx)
	root, all, err := survey(ctx, under)
	if err != nil {
		return nil, err
	}
	decisions := decide(all, opts.Policy, time.Now())
	if opts.DryRun {
		return decisions, nil
	}
	locks := lockFolders(ctx, root, all, decisions)
	defer locks.release(ctx)
	if len(locks.held) > 0 { // another prune may have come between the survey and the locks
		if root, all, err = survey(ctx, under); err != nil {
			return nil, err
		}
		decisions = decide(all, opts.Policy, time.Now())
	}

	var failures []error
	for i, s := range all {
		if !s.isChangedBy(decisions[i].Action) {
			continue
		}
		err := locks.check(s)
		if err == nil {
			err = removal{root, s}.carryOut(ctx, &decisions[i])
		}
		if err != nil {
			decisions[i].Error = err.Error()
			failures = append(failures, fmt.Errorf("prune %s: %w", s.Path, err))
		}
	}
	return decisions, errors.Join(failures...)
}

// decide takes the folders in the order of [List].
func decide(all []*surveyed, policy Policy, now time.Time) []Decision {
	var judged []*surveyed
	for _, s := range slices.Backward(all) {
		if s.State == StateFinished && s.whyLeftAlone(now) == "" {
			judged = append(judged, s)
		}
	}
	kept := make(keepReasons)
	numbers := make(map[*surveyed]int)
	for i, series := range splitSeries(judged) {
		policy.apply(series, kept)
		policy.keepHolders(series, kept)
		for _, s := range series {
			numbers[s] = i + 1
		}
	}
	keepLinked(all, judged, kept)

	decisions := make([]Decision, len(all))
	for i, s := range all {
		d := Decision{Entry: s.Entry, Series: numbers[s], Keep: kept[s], Warning: s.whyLeftAlone(now)}
		switch {
		case d.Warning != "":
			d.Action = ActionLeave
		case d.Keep != nil:
			d.Action = ActionKeep
		default:
			d.Action = ActionRemove
		}
		decisions[i] = d
	}
	return decisions
}

// keepLinked adds the judged snapshots that links lead to. What has the link is left alone, so it must not lose its files.
func keepLinked(all, judged []*surveyed, kept keepReasons) {
	reached := make(map[string]bool)
	for _, s := range all {
		for _, link := range s.links {
			target, err := link.Resolve()
			if err != nil { // it leads nowhere
				continue
			}
			for !reached[target.String()] { // the top folder is its own parent
				reached[target.String()] = true
				target = target.Parent()
			}
		}
	}
	for _, s := range judged {
		if dir, err := s.place.dir.Resolve(); err == nil && reached[dir.String()] {
			kept.add(s, KeepLinked)
		}
	}
}

// whyLeftAlone gives "" for a folder that may be removed.
func (s *surveyed) whyLeftAlone(now time.Time) string {
	switch {
	case s.State == StateUnreadable, s.State == StateUnfinished:
		return s.Problem
	case s.place.linked:
		return "it is reached through a link"
	case s.oddFile != "":
		return s.oddFile + " is reached through a link, or is no regular file"
	case s.State == StatePruning:
		return ""
	case s.place.hasClaim:
		return "it is still marked as being written. If no baseline is running, delete its " + store.ClaimName
	case s.Proof == diff.OutcomeUnknown:
		return s.Problem
	case s.DataTime.IsZero():
		return "its manifest has no data_time, so its age is unknown"
	case s.DataTime.After(now.Add(clockSlack)):
		return "its data is dated " + s.DataTime.UTC().Format(time.RFC3339) + ", in the future. Check the clocks"
	}
	return ""
}
