package verify

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/base/secret"
	"github.com/rowproof/rowproof/internal/base/shell"
	"github.com/rowproof/rowproof/internal/compare"
	"github.com/rowproof/rowproof/internal/sql/where"
)

// This file decides what a finished report may show. It works on the whole
// report, so that a new message elsewhere needs no care of its own.

const hiddenValue = "(a value)"

var (
	// doubleQuoted is how rowproof and PostgreSQL repeat a value.
	doubleQuoted = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)
	// singleQuoted is how MySQL and Trino do. They escape nothing, so it runs to the last quote.
	singleQuoted = regexp.MustCompile(`(?s)(^|\W)'.*'`)
	// openingQuote begins either. An apostrophe within a word does not.
	openingQuote = regexp.MustCompile(`"|(^|\W)'`)
	// partitionFolder is a level of a path that holds a column's value: day=2026-01-31/.
	partitionFolder = regexp.MustCompile(`=[^/\\]*([/\\])`)
	// lastPartitionFolder is the same at the end of a path.
	lastPartitionFolder = regexp.MustCompile(`([/\\][^\s/\\=]+=)[^/\\]*?(: |; | is | holds | has |$)`)
	// filterToken ends the error of a filter that cannot be parsed.
	filterToken = regexp.MustCompile(`(?s)(the filter, at character \d+: .*?), and found .*`)
)

// disclose takes out of a report, and out of the run's error, what the caller must not get.
func (r *run) disclose(report *diff.Report, err error) error {
	var passwords secret.Masks
	passwords.Add(r.addresses...)
	hide := passwords.Hide
	if r.opts.Compare.Redact || r.hasMasks() {
		hide = func(text string) string { return r.hideValues(passwords.Hide(text)) }
	}
	for _, text := range messagesOf(report) {
		*text = hide(r.keepOptions(*text))
	}
	for _, side := range []*diff.Side{report.Source, report.Target} {
		if side != nil { // the slash makes the last level of a path a folder, which may be a partition's
			side.Address = strings.TrimSuffix(hide(side.Address+"/"), "/")
		}
	}
	for i := range report.Tables {
		t := &report.Tables[i]
		if r.opts.Compare.Redact {
			t.Coverage.Where = where.Redact(t.Coverage.Where)
			if t.TargetReadAs != nil && t.TargetReadAs.Changes != nil {
				t.TargetReadAs.Changes.DeletedWhen = where.Redact(t.TargetReadAs.Changes.DeletedWhen)
			}
			t.Table = partitionFolder.ReplaceAllString(t.Table, "="+hiddenValue+"${1}") // a skipped folder is named by its path
		}
		if t.Verdict != diff.Mismatch && !r.opts.Compare.ListUnproved {
			withholdRows(t)
		}
	}
	if err == nil || hide(err.Error()) == err.Error() {
		return err
	}
	return &maskedError{hide(err.Error()), err}
}

// keepOptions makes the flags that end a message safe to paste beside a config file.
func (r *run) keepOptions(text string) string {
	text = shell.KeepValues(text, "--exclude", r.opts.Scope.Exclude)
	text = shell.KeepValues(text, "--ignore-column", r.opts.Compare.IgnoreColumns)
	return shell.KeepValues(text, "--as", r.opts.As)
}

// hasMasks reports whether any column is masked. No message says which column a value is of, so none may repeat one.
func (r *run) hasMasks() bool {
	rules := r.opts.Compare.Rules
	for _, own := range r.opts.PerTable {
		rules = slices.Concat(rules, own.Rules)
	}
	return compare.Masks(rules) != nil
}

// withholdRows keeps a table's counts and causes. Its rows are most likely ordinary later writes.
func withholdRows(t *diff.TableReport) {
	if t.DifferenceCount == 0 {
		return
	}
	t.Differences.Close()
	t.Differences, t.Heatmap, t.MissingRange = diff.Listing{}, nil, nil
	t.Notes = append(t.Notes, "the rows are not listed, since they are not proved differences. To list them: --list-unproved")
}

// messagesOf points to every text in a report that may repeat an address, a path or a value.
func messagesOf(report *diff.Report) []*string {
	texts := []*string{&report.Error, &report.Detail}
	addAll := func(list []string) {
		for i := range list {
			texts = append(texts, &list[i])
		}
	}
	addFiles := func(files []diff.FileReport) {
		for i := range files {
			texts = append(texts, &files[i].Path, &files[i].Detail)
		}
	}
	addAll(report.Notes)
	addFiles(report.Files)
	if report.Repair != nil {
		texts = append(texts, &report.Repair.Detail)
	}
	for i := range report.Tables {
		t := &report.Tables[i]
		texts = append(texts, &t.Detail)
		addAll(t.Notes)
		addAll(t.Caveats)
		addFiles(t.Files)
		for j := range t.Obstacles {
			texts = append(texts, &t.Obstacles[j].Detail)
		}
		if t.Transfer != nil {
			texts = append(texts, &t.Transfer.Reason)
		}
		for _, column := range t.ByColumn {
			for j := range column.Causes {
				texts = append(texts, &column.Causes[j].Detail)
			}
		}
	}
	return texts
}

// hideValues takes the rows' values out of a message.
func (r *run) hideValues(text string) string {
	if !quotesOnlyNames(text) {
		text = r.hideQuoted(text)
	}
	text = partitionFolder.ReplaceAllString(text, "="+hiddenValue+"${1}")
	return lastPartitionFolder.ReplaceAllString(text, "${1}"+hiddenValue+"${2}")
}

// quotesOnlyNames reports whether a message's only quotes are a shell's, in flags to paste that take no row's value.
// A value that looks like such a flag does not pass, since its own quote opens before it.
func quotesOnlyNames(text string) bool {
	before, flags := shell.CutFlags(text)
	takeNames := []string{"--table", "--exclude", "--ignore-column", "--as", "--rule", "--target-time-zone", "--repair-table", "--deleted-when"}
	takesValue := func(f shell.Flag) bool { return !slices.Contains(takeNames, f.Name) }
	return flags != nil && !slices.ContainsFunc(flags, takesValue) && !openingQuote.MatchString(before) && !filterToken.MatchString(before)
}

// hideQuoted takes whatever is in quotes for a value, but the names that the options give.
func (r *run) hideQuoted(text string) string {
	names := slices.Concat(r.opts.Scope.Tables, r.opts.Scope.Exclude, r.opts.Compare.Rules, r.opts.Compare.IgnoreColumns, r.opts.As, []string{r.opts.Profile})
	text = filterToken.ReplaceAllString(text, "$1")
	text = doubleQuoted.ReplaceAllStringFunc(text, func(quoted string) string {
		if name, err := strconv.Unquote(quoted); err == nil && slices.Contains(names, name) {
			return quoted
		}
		return hiddenValue
	})
	return singleQuoted.ReplaceAllString(text, "${1}"+hiddenValue)
}

// maskedError has other words than its cause.
type maskedError struct {
	text  string
	cause error
}

func (e *maskedError) Error() string { return e.text }
func (e *maskedError) Unwrap() error { return e.cause }
