package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/app/report"
	"github.com/rowproof/rowproof/internal/app/shelf"
	"github.com/rowproof/rowproof/verify"
)

// checkAllFlags lets --all take the place of what a lesser origin says about one snapshot, and refuses the rest.
func (s *session) checkAllFlags() error {
	for _, name := range []string{"source", "latest", "max-age"} {
		value := s.flags.Lookup(name).Value.String()
		isOff := name != "source" && (value == "false" || value == "0")
		if !isOff && s.origins[name] >= s.origins["all"] {
			return fmt.Errorf("--all checks the files of every snapshot, so it takes no --%s", name)
		}
	}
	s.run.Check = string(diff.CheckIntact)
	if s.unattended.format != formatHTML {
		return nil
	}
	if s.isShared("format") {
		s.unattended.format = formatText
		return nil
	}
	return errors.New("a page shows one snapshot, so --all takes --format text or json")
}

func (s *session) verifyAll(ctx context.Context, under string, flags *compareFlags, record bool) error {
	if err := cmp.Or(s.checkAllFlags(), s.needSource(flags.set)); err != nil {
		return err
	}
	opts, err := s.options(flags)
	if err != nil {
		return err
	}
	if s.isShared("ignore-column") {
		opts.Compare.IgnoreColumns = nil
	}
	opts.Record = record
	bar := s.newBar("verify")
	opts.Progress = bar.update
	all, err := verify.All(ctx, under, opts)
	bar.close()
	if err != nil {
		return err
	}

	s.run.Exit = exitCode(all.Verdict)
	s.run.Report = shelf.Worst(&all)
	s.run.Snapshots = shelf.CountVerdicts(&all)
	isMail := s.isSummarized() && s.unattended.isMail()
	if !isMail {
		s.warn(all.Notes)
	}
	isUnheard := s.unattended.output != "" || s.unattended.logFormat == formatJSON
	if s.run.Exit != exitMatch && isUnheard && !isMail {
		s.log.say(levelError, shelf.Headline(&all))
	}
	whole := func(w io.Writer) error {
		if s.unattended.format == formatJSON {
			return report.JSON(w, all)
		}
		return shelf.PrintChecks(w, &all)
	}
	return s.emitComparison(whole, func(mail report.Mail, w io.Writer) error {
		return mail.WriteAll(w, shelf.Headline(&all), all.Snapshots, all.Notes)
	})
}
