package delta

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/rowproof/rowproof/internal/base/work"
	"github.com/rowproof/rowproof/internal/format/lake"
)

// recentCommits is how far before a checkpoint a MERGE is looked for, so that
// a table does not pass for a change log just after each checkpoint.
const recentCommits = 2 * lake.Requests

// commitInfo is a writer's note on a commit.
type commitInfo struct {
	InCommitTimestamp int64  `json:"inCommitTimestamp"`
	Timestamp         int64  `json:"timestamp"`
	Operation         string `json:"operation"`
	Parameters        struct {
		// Matched is a JSON array of clauses. Spark wrote the other two before Delta 0.8.
		Matched string `json:"matchedPredicates"`
		Update  string `json:"updatePredicate"`
		Delete  string `json:"deletePredicate"`
	} `json:"operationParameters"`
}

// UnmarshalJSON keeps the fields that have their usual types. The protocol allows any JSON here.
func (c *commitInfo) UnmarshalJSON(text []byte) error {
	type fields commitInfo
	err := json.Unmarshal(text, (*fields)(c))
	if _, otherType := errors.AsType[*json.UnmarshalTypeError](err); otherType {
		return nil
	}
	return err
}

// committed falls back on the file's time, which a copy of the table loses.
func (c *commitInfo) committed(file logFile) time.Time {
	switch {
	case c.InCommitTimestamp > 0:
		return time.UnixMilli(c.InCommitTimestamp).UTC()
	case c.Timestamp > 0:
		return time.UnixMilli(c.Timestamp).UTC()
	}
	return file.modified.UTC()
}

// replacesRows reports whether the commit is a MERGE that updates or deletes the rows that it matches.
func (c *commitInfo) replacesRows() bool {
	if c.Operation != "MERGE" {
		return false
	}
	var clauses []struct{}
	if json.Unmarshal([]byte(c.Parameters.Matched), &clauses) == nil {
		return len(clauses) > 0
	}
	return c.Parameters.Update != "" || c.Parameters.Delete != ""
}

// readCommitInfo reads a commit only as far as its commitInfo, which most writers put first.
func readCommitInfo(ctx context.Context, file logFile) (commitInfo, error) {
	var info commitInfo
	err := scanJSON(ctx, file, func(a *action) (more bool, err error) {
		if a.CommitInfo != nil {
			info = *a.CommitInfo
		}
		return a.CommitInfo == nil, nil
	})
	return info, err
}

// choose gives the number of the version that is wanted.
func (l *deltaLog) choose(ctx context.Context, wanted lake.Version) (int64, error) {
	switch {
	case wanted.IsCurrent():
		return l.newest, nil
	case wanted.Number == nil:
		return l.versionAt(ctx, wanted.Time)
	case *wanted.Number < 0 || *wanted.Number > l.newest:
		return 0, fmt.Errorf("the table has no version %d. To read the newest: --target-version %d", *wanted.Number, l.newest)
	}
	return *wanted.Number, nil
}

// commitsUpTo gives the unbroken run of at most count commits that ends at a version, newest first.
func (l *deltaLog) commitsUpTo(version int64, count int) []logFile {
	var files []logFile
	for ; len(files) < count && l.hasCommit(version); version-- {
		files = append(files, l.commits[version])
	}
	return files
}

// versionAt goes back from the newest commit, and does not bisect, since writers' clocks can disagree.
func (l *deltaLog) versionAt(ctx context.Context, when time.Time) (int64, error) {
	if !l.hasCommit(l.newest) {
		return 0, l.gap(l.newest, l.newest)
	}
	var earliest time.Time
	version := l.newest
	for l.hasCommit(version) {
		files := l.commitsUpTo(version, lake.Requests)
		infos := make([]commitInfo, len(files))
		failures := make([]error, len(files))
		err := work.Each(ctx, lake.Requests, len(files), func(ctx context.Context, i int) error {
			// A commit before the chosen one may not be needed, so its failure waits its turn.
			infos[i], failures[i] = readCommitInfo(ctx, files[i])
			return nil
		})
		if err != nil {
			return 0, err
		}
		for i, file := range files {
			if failures[i] != nil {
				return 0, failures[i]
			}
			earliest = infos[i].committed(file)
			if !earliest.After(when) {
				return version, nil
			}
			version--
		}
	}
	readable, found := l.readableFrom(version + 1)
	if !found {
		return 0, l.gap(version, l.newest)
	}
	return 0, fmt.Errorf("the Delta log goes back only to version %d, committed at %s. To read the oldest version that is left: --target-version %d",
		version+1, earliest.Format(time.RFC3339Nano), readable)
}

// mergedBefore looks for a MERGE among the commits that a checkpoint stands for. The rows do not depend on them, so they may be lost or unsound.
func (l *deltaLog) mergedBefore(ctx context.Context, version int64) (bool, error) {
	files := l.commitsUpTo(version, recentCommits)
	infos := make([]commitInfo, len(files))
	err := work.Each(ctx, lake.Requests, len(files), func(ctx context.Context, i int) (err error) {
		infos[i], err = readCommitInfo(ctx, files[i])
		if isDamage(err) || isGone(err) {
			return nil
		}
		return err
	})
	for _, info := range infos {
		if info.replacesRows() {
			return true, err
		}
	}
	return false, err
}
