package cli

import (
	"errors"
	"time"

	"github.com/spf13/pflag"

	"github.com/rowproof/rowproof/verify"
)

// horizonFlags say how far behind a copy may be.
type horizonFlags struct {
	since              position
	maxDelay, lookBack duration
}

func (h *horizonFlags) register(flags *pflag.FlagSet) {
	flags.Var(&h.since, "since", "the copy must have every change before `POSITION`: a time, a GTID set, or FILE:OFFSET")
	flags.Var(&h.maxDelay, "max-delay", "the copy must have every change that is older than `DURATION`, such as 90s or 10m")
	flags.Var(&h.lookBack, "look-back", "search the binary log this `DURATION` further back for the change that a row lacks, or not at all for 0 (default 24h)")
}

// applyHorizon lets the typed one of --since and --max-delay take the place of the other from a variable or the file.
func (s *session) applyHorizon(h *horizonFlags, opts *verify.Options) error {
	since, maxDelay := s.origins["since"], s.origins["max-delay"]
	if maxDelay != 0 && h.maxDelay == 0 {
		return errors.New("--max-delay cannot be 0, since no change arrives at once. To allow the least delay: --max-delay 1s")
	}
	if since >= maxDelay {
		opts.Since = h.since.Position
	}
	if maxDelay >= since {
		opts.MaxDelay = time.Duration(h.maxDelay)
	}
	if opts.LookBack = time.Duration(h.lookBack); s.origins["look-back"] != 0 && h.lookBack == 0 {
		opts.LookBack = verify.NoLookBack
	}
	return nil
}
