package iceberg

// A table with no catalog commits by making metadata/v<N>.metadata.json, and
// then writes N into a hint. So the hint may lag, but every such file is a commit.
// A catalog's files are named <N>-<uuid>, and any of them may be a commit that failed.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/base/work"
	"github.com/rowproof/rowproof/internal/format/lake"
	"github.com/rowproof/rowproof/internal/store"
)

const (
	hintName      = metadataFolder + "/version-hint.text"
	mostHintBytes = 1 << 20
	// A writer removes or empties the hint before it writes the next, so one look is not enough.
	hintAttempts = 4
	hintPause    = 25 * time.Millisecond
)

var (
	committedName = regexp.MustCompile(`^v(\d{1,18})(?:\.gz)?\.metadata\.json(?:\.gz)?$`)
	catalogName   = regexp.MustCompile(`^(\d{1,18})-.*\.metadata\.json(?:\.gz)?$`)
)

// findCurrent gives the current metadata file's path from the table's folder.
func findCurrent(ctx context.Context, folder store.Path) (string, error) {
	hint, errHint := readHint(ctx, folder)
	if errHint != nil && !errors.Is(errHint, fs.ErrNotExist) {
		return "", errHint
	}
	entries, err := folder.Fresh().Join(metadataFolder).List(ctx)
	if err != nil {
		return "", err
	}
	entries = slices.DeleteFunc(entries, func(entry store.Info) bool { return !IsMetadataFile(entry.Name) })
	if len(entries) == 0 {
		return "", fmt.Errorf("%s has no *%s", folder.Join(metadataFolder), metadataSuffix)
	}
	if errHint != nil {
		return "", notCurrent(folder, slices.MaxFunc(entries, byAge).Name)
	}
	current, err := followHint(ctx, folder, hint, entries)
	if err != nil {
		return "", err
	}
	return current, checkNoCatalogTookOver(ctx, folder, current, entries)
}

func notCurrent(folder store.Path, newest string) error {
	return fmt.Errorf("only this Iceberg table's catalog knows which metadata is current. Name the catalog, or if you know the newest file to be current, name %s",
		folder.Join(metadataFolder).Join(newest))
}

// numberIn gives the number in a name that fits the pattern, or else -1.
func numberIn(pattern *regexp.Regexp, name string) int64 {
	match := pattern.FindStringSubmatch(name)
	if match == nil {
		return -1
	}
	number, _ := strconv.ParseInt(match[1], 10, 64) // 18 digits always fit
	return number
}

// byAge puts the newest metadata file last.
func byAge(a, b store.Info) int {
	return cmp.Or(
		cmp.Compare(numberIn(catalogName, a.Name), numberIn(catalogName, b.Name)),
		cmp.Compare(numberIn(committedName, a.Name), numberIn(committedName, b.Name)),
		a.Modified.Compare(b.Modified),
	)
}

func readHint(ctx context.Context, folder store.Path) (string, error) {
	for attempt := 1; ; attempt++ {
		content, err := folder.Fresh().Join(hintName).ReadFile(ctx, mostHintBytes)
		hint := strings.TrimSpace(string(content))
		if err == nil && hint != "" || attempt == hintAttempts {
			return hint, err
		}
		if err := work.Sleep(ctx, time.Duration(attempt)*hintPause); err != nil {
			return "", err
		}
	}
}

// followHint takes a number, or a file's name with or without its suffix.
func followHint(ctx context.Context, folder store.Path, hint string, listed []store.Info) (string, error) {
	for _, name := range []string{"v" + hint + metadataSuffix, hint + metadataSuffix, hint} {
		if number := numberIn(committedName, name); number >= 0 {
			return lastCommit(ctx, folder, number, listed)
		}
		if slices.ContainsFunc(listed, func(entry store.Info) bool { return entry.Name == name }) {
			return metadataFolder + "/" + name, nil
		}
	}
	return "", (&lake.Stored{Name: hintName}).Damaged(diff.DamageUndecodable, "it names no metadata file")
}

// lastCommit goes on from the hinted version for as long as there is a next one.
func lastCommit(ctx context.Context, folder store.Path, hinted int64, listed []store.Info) (string, error) {
	folder = folder.Fresh()
	current, err := findCommit(ctx, folder, hinted)
	if err != nil {
		return "", err
	}
	next := hinted + 1
	for ; ; next++ {
		name, err := findCommit(ctx, folder, next)
		if err != nil {
			return "", err
		}
		if name == "" {
			break
		}
		current = name
	}
	if current == "" {
		return "", missingCommit(hinted, "the version hint names it")
	}
	for _, entry := range listed {
		if numberIn(committedName, entry.Name) > next {
			return "", missingCommit(next, entry.Name+" follows it")
		}
	}
	return current, nil
}

func missingCommit(version int64, why string) error {
	file := lake.Stored{Name: fmt.Sprintf("%s/v%d%s", metadataFolder, version, metadataSuffix)}
	return file.Damaged(diff.DamageMissing, "%s", why)
}

// findCommit gives the path of a version's file, or "" if it has none.
func findCommit(ctx context.Context, folder store.Path, version int64) (string, error) {
	for _, suffix := range []string{metadataSuffix, ".gz" + metadataSuffix, metadataSuffix + ".gz"} {
		name := fmt.Sprintf("%s/v%d%s", metadataFolder, version, suffix)
		if exists, err := folder.Join(name).Exists(ctx); exists || err != nil {
			return name, err
		}
	}
	return "", nil
}

// checkNoCatalogTookOver refuses a hint that a catalog has written past, since a catalog does not keep it.
func checkNoCatalogTookOver(ctx context.Context, folder store.Path, hinted string, listed []store.Info) error {
	// A table that is made again in its old folder counts from 0, so the highest number need not be the newest.
	highest := slices.MaxFunc(listed, byAge).Name
	lastWritten := slices.MaxFunc(listed, func(a, b store.Info) int { return cmp.Or(a.Modified.Compare(b.Modified), byAge(a, b)) }).Name
	for _, newest := range slices.Compact([]string{lastWritten, highest}) {
		other := metadataFolder + "/" + newest
		if !catalogName.MatchString(newest) || other == hinted {
			continue
		}
		fromHint, err := readMetadata(ctx, folder, hinted)
		if err != nil {
			return err
		}
		fromCatalog, err := readMetadata(ctx, folder, other)
		if err != nil {
			return err
		}
		if fromCatalog.Updated > fromHint.Updated {
			return notCurrent(folder, newest)
		}
	}
	return nil
}
