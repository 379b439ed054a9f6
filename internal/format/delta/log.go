package delta

// Invariant: the current version is the highest that anything in the log names.
// If that version's commit is lost, the table is refused, and is never read as it was before.

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/rowproof/rowproof/internal/base/limits"
	"github.com/rowproof/rowproof/internal/format/lake"
	"github.com/rowproof/rowproof/internal/store"
)

const (
	logFolder = "_delta_log"
	hintFile  = logFolder + "/_last_checkpoint"
)

var (
	versionedName = regexp.MustCompile(`^(\d{20})\.(.+)$`)
	// These match what follows the version.
	wholeCheckpoint = regexp.MustCompile(`^checkpoint\.(parquet|[0-9a-fA-F-]{36}\.(json|parquet))$`)
	checkpointPart  = regexp.MustCompile(`^checkpoint\.(\d{10})\.(\d{10})\.parquet$`)
	compaction      = regexp.MustCompile(`^(\d{20})\.compacted\.json$`)
)

// logFile is a file of the log.
type logFile struct {
	lake.Stored
	bytes    int64
	modified time.Time
}

// checkpoint is a table's whole state at a version, in one file or several.
type checkpoint struct {
	version int64
	parts   []logFile
}

// lastCheckpoint is what _last_checkpoint says.
type lastCheckpoint struct {
	Version int64  `json:"version"`
	Files   *int64 `json:"numOfAddFiles"`
}

// deltaLog is one listing of a table's _delta_log.
type deltaLog struct {
	opts     lake.Options
	location *lake.Location
	hint     lastCheckpoint

	// newest is -1 if the log names no version. newestIn is a file that names it.
	newest    int64
	newestIn  string
	commits   map[int64]logFile
	checksums map[int64]logFile
	// checkpoints have all their parts, and the newest is first.
	checkpoints []checkpoint
}

func openLog(ctx context.Context, folder store.Path, opts lake.Options) (*deltaLog, error) {
	// The hint is read before the listing, so that a writer cannot put it ahead of the listing.
	hint, err := readHint(ctx, folder)
	if err != nil {
		return nil, err
	}
	log, err := listLog(ctx, folder, opts)
	if err != nil {
		return nil, err
	}
	newest, newestIn := log.newest, log.newestIn
	if hint.Version > newest {
		newest, newestIn = hint.Version, hintFile
	}
	if newest < 0 {
		return nil, fmt.Errorf("the table's %s has no commit. Copy the table again, with that folder", logFolder)
	}
	// A listing made during two commits can have the second and lack the first. The next listing has both.
	if _, missing := log.starts(newest); missing >= 0 {
		if log, err = listLog(ctx, folder, opts); err != nil {
			return nil, err
		}
	}
	log.newest, log.newestIn = newest, newestIn
	log.hint = hint
	return log, nil
}

// readHint gives the version -1 if _last_checkpoint is absent, unsound or being replaced.
func readHint(ctx context.Context, folder store.Path) (lastCheckpoint, error) {
	none := lastCheckpoint{Version: -1}
	text, err := folder.Fresh().Join(hintFile).ReadFile(ctx, limits.Manifest)
	if isGone(err) {
		return none, nil
	}
	hint := none
	if json.Unmarshal(text, &hint) != nil {
		return none, err
	}
	return hint, err
}

// isGone reports whether a file is absent, or a writer has just removed or replaced it.
func isGone(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, store.ErrChanged)
}

func listLog(ctx context.Context, folder store.Path, opts lake.Options) (*deltaLog, error) {
	root := folder.Fresh()
	location, err := lake.NewLocation(root, "", opts)
	if err != nil {
		return nil, err
	}
	entries, err := root.Join(logFolder).List(ctx)
	if err != nil {
		return nil, err
	}
	log := &deltaLog{opts: opts, location: location, newest: -1, commits: make(map[int64]logFile), checksums: make(map[int64]logFile)}
	sets := make(partSets)
	for _, entry := range entries {
		if err := log.enter(entry, sets); err != nil {
			return nil, err
		}
	}
	for set, parts := range sets {
		if int64(len(parts)) == set.parts {
			log.checkpoints = append(log.checkpoints, checkpoint{version: set.version, parts: parts})
		}
	}
	slices.SortFunc(log.checkpoints, func(a, b checkpoint) int {
		return cmp.Or(cmp.Compare(b.version, a.version), cmp.Compare(b.parts[0].Name, a.parts[0].Name))
	})
	return log, nil
}

// partSet names a multi-part checkpoint. Two writers may split one version differently.
type partSet struct{ version, parts int64 }

type partSets map[partSet][]logFile

// enter sorts one file by its name. Readers are to ignore the names that they do not know.
func (l *deltaLog) enter(entry store.Info, sets partSets) error {
	name := versionedName.FindStringSubmatch(entry.Name)
	if name == nil {
		return nil
	}
	version, err := parseVersion(name[1], entry.Name)
	if err != nil {
		return err
	}
	stored, err := l.location.Find(logFolder + "/" + entry.Name)
	if err != nil {
		return err
	}
	file := logFile{Stored: stored, bytes: entry.Size, modified: entry.Modified}
	switch kind := name[2]; {
	case kind == "json":
		l.commits[version] = file
	case kind == "crc":
		l.checksums[version] = file
	case wholeCheckpoint.MatchString(kind):
		l.checkpoints = append(l.checkpoints, checkpoint{version: version, parts: []logFile{file}})
	case checkpointPart.MatchString(kind):
		numbers := checkpointPart.FindStringSubmatch(kind)
		// Ten digits always fit.
		part, _ := strconv.ParseInt(numbers[1], 10, 64)
		parts, _ := strconv.ParseInt(numbers[2], 10, 64)
		if part >= 1 && part <= parts {
			set := partSet{version: version, parts: parts}
			sets[set] = append(sets[set], file)
		}
	case compaction.MatchString(kind):
		// A compaction only repeats commits, but it shows that its last one was made.
		if version, err = parseVersion(compaction.FindStringSubmatch(kind)[1], entry.Name); err != nil {
			return err
		}
	default:
		return nil
	}
	if version > l.newest {
		l.newest, l.newestIn = version, file.Name
	}
	return nil
}

func parseVersion(digits, name string) (int64, error) {
	version, err := strconv.ParseInt(digits, 10, 63)
	if err != nil {
		return 0, fmt.Errorf("%s/%s has a version that no table can reach. Move the file away", logFolder, name)
	}
	return version, nil
}

// starts gives the checkpoints from which unbroken commits lead to a version, newest first. The last has
// no parts, and the version -1, if the commits go back to the first. If there is no start, missing is the commit that one needs, and otherwise -1.
func (l *deltaLog) starts(version int64) (starts []checkpoint, missing int64) {
	missing = version
	for l.hasCommit(missing) {
		missing--
	}
	if missing == version {
		return nil, missing
	}
	for _, each := range l.checkpoints {
		if each.version >= missing && each.version <= version {
			starts = append(starts, each)
		}
	}
	if missing < 0 {
		starts = append(starts, checkpoint{version: -1})
	}
	if len(starts) == 0 {
		return nil, missing
	}
	return starts, -1
}

func (l *deltaLog) hasCommit(version int64) bool {
	_, found := l.commits[version]
	return found
}

// readableFrom gives the first version, from a given one on, that the log has the files for.
func (l *deltaLog) readableFrom(first int64) (version int64, found bool) {
	// After a gap, only a checkpoint makes a version readable again.
	candidates := []int64{first}
	for _, each := range l.checkpoints {
		if each.version > first {
			candidates = append(candidates, each.version)
		}
	}
	slices.Sort(candidates)
	for _, candidate := range candidates {
		if starts, _ := l.starts(candidate); len(starts) > 0 {
			return candidate, true
		}
	}
	return 0, false
}

// gap is the error for a commit that is needed to read a version.
func (l *deltaLog) gap(missing, version int64) error {
	const restore = "Copy the table again"
	lack := fmt.Sprintf("the Delta log lacks version %d (%s/%020d.json)", missing, logFolder, missing)
	later, hasLater := l.readableFrom(version + 1)
	switch {
	case missing == l.newest:
		return fmt.Errorf("%s, which %s shows to have been committed. %s", lack, l.newestIn, restore)
	case hasLater:
		return fmt.Errorf("%s, so version %d cannot be read. To read the next version that is left: --target-version %d", lack, version, later)
	}
	return fmt.Errorf("%s, so version %d cannot be read. %s", lack, version, restore)
}
