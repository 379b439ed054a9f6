package cli

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// mostEdits is how far a typed name may be from the one that is suggested.
const mostEdits = 2

// explainFlagError gives a mistake in the flags its next step.
func explainFlagError(cmd *cobra.Command, err error) error {
	if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		flag := invalid.GetFlag()
		return fmt.Errorf("--%s cannot be %q: %w", flag.Name, invalid.GetValue(), explainValue(flag, invalid.Unwrap()))
	}
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok && unknown.GetSpecifiedShortnames() == "" {
		if nearest := nearestFlag(cmd, unknown.GetSpecifiedName()); nearest != "" {
			return fmt.Errorf("%w. Did you mean --%s?", err, nearest)
		}
	}
	return fmt.Errorf("%w. See the flags: %s --help", err, cmd.CommandPath())
}

// explainValue rewords the errors that pflag takes from strconv.
func explainValue(flag *pflag.Flag, err error) error {
	if _, ok := errors.AsType[*strconv.NumError](err); !ok {
		return err
	}
	if flag.Value.Type() == "bool" {
		return errors.New("give true or false")
	}
	return errors.New("give a whole number in range")
}

// nearestFlag gives the flag of which wrong looks like a misspelling, or "".
func nearestFlag(cmd *cobra.Command, wrong string) string {
	// Cobra suggests only commands, so each flag stands in as one.
	standIns := &cobra.Command{SuggestionsMinimumDistance: mostEdits}
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		standIns.AddCommand(&cobra.Command{Use: flag.Name, Run: func(*cobra.Command, []string) {}})
	})
	if near := standIns.SuggestionsFor(wrong); len(near) > 0 {
		return near[0]
	}
	return ""
}

// explainUnknownCommand takes the first argument, and cobra's error.
func explainUnknownCommand(root *cobra.Command, typed string, err error) error {
	if near := root.SuggestionsFor(typed); len(near) > 0 {
		return fmt.Errorf("%w. Did you mean %s?", err, near[0])
	}
	return fmt.Errorf("%w. See the commands: rowproof --help", err)
}
