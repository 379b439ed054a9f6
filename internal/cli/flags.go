package cli

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rowproof/rowproof/consistency"
)

// common holds the flags of every command.
type common struct {
	scope   consistency.Scope
	threads threads
	lock    bool
	format  format
}

func (c *common) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.SortFlags, c.format = false, formatText
	flags.StringArrayVar(&c.scope.Tables, "table", nil, "only the tables that match `NAME`: table or db.table, with * and ?; repeatable")
	flags.StringArrayVar(&c.scope.Exclude, "exclude", nil, "leave out the tables that match `NAME`; repeatable")
	flags.Var(&c.threads, "threads", "use `N` threads and connections (default: the CPU count, at most 4 connections)")
	flags.BoolVar(&c.lock, "lock", false, "get the server's position under a brief LOCK TABLES ... READ")
	flags.Var(&c.format, "format", "print the result as `text|json`")
}

type format string

const (
	formatText format = "text"
	formatJSON format = "json"
)

func (f *format) String() string { return string(*f) }
func (f *format) Type() string   { return "format" }

func (f *format) Set(text string) error {
	if *f = format(text); *f != formatText && *f != formatJSON {
		return errors.New("choose text or json")
	}
	return nil
}

type threads int

const mostThreads = 1024

func (t *threads) String() string { return strconv.Itoa(int(*t)) }
func (t *threads) Type() string   { return "int" }

func (t *threads) Set(text string) error {
	n, err := strconv.Atoi(text)
	if *t = threads(n); err != nil || n < 1 || n > mostThreads {
		return fmt.Errorf("give a number from 1 to %d", mostThreads)
	}
	return nil
}

// arguments requires exactly the named arguments.
func arguments(names ...string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) == len(names) {
			return nil
		}
		return fmt.Errorf("%s takes %s, and got %d arguments; see %s --help", cmd.Name(), strings.Join(names, " and "), len(args), cmd.CommandPath())
	}
}
