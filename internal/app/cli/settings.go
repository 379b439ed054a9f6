package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/app/config"
	"github.com/rowproof/rowproof/internal/base/shell"
	"github.com/rowproof/rowproof/internal/mysql/conn"
)

// origin is where a flag's value came from. A higher one wins.
type origin int

const (
	fromFile origin = iota + 1
	fromVariable
	fromArgument
)

// settings are the flags of every command, and what the variables and the file add to all flags.
type settings struct {
	unattended unattendedFlags
	configFile string
	noDefaults bool

	loaded  bool
	flags   *pflag.FlagSet
	file    config.File
	origins map[string]origin
}

func (s *settings) register(flags *pflag.FlagSet) {
	s.unattended.register(flags)
	flags.StringVar(&s.configFile, "config", "", "read named sides, flags and each table's settings from the YAML `FILE`")
	flags.String(conn.OptionDefaultsFile, "", "read the user, the password and the like from this option `FILE` (default ~/.my.cnf)")
	flags.BoolVar(&s.noDefaults, "no-defaults", false, "do not read ~/.my.cnf")
	flags.String(conn.OptionPasswordFile, "", "read the password from `FILE`")
	flags.String(conn.OptionSocket, "", "reach localhost through the Unix socket `FILE`")
	flags.String(conn.OptionSSLMode, "", "the `MODE` of TLS: DISABLED, PREFERRED (default), REQUIRED, VERIFY_CA or VERIFY_IDENTITY")
	flags.String(conn.OptionSSLCA, "", "trust the authorities in `FILE`; implies VERIFY_CA")
	flags.String(conn.OptionSSLCert, "", "the client's certificate `FILE`")
	flags.String(conn.OptionSSLKey, "", "the client's key `FILE`")
}

// borrow gives a command the named ones of the flags that register defines.
func borrow(cmd *cobra.Command, register func(*cobra.Command), names ...string) {
	all := new(cobra.Command)
	register(all)
	cmd.Flags().SortFlags = false
	for _, name := range names {
		cmd.Flags().AddFlag(all.Flags().Lookup(name))
	}
}

func variableOf(flag string) string {
	return "ROWPROOF_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
}

// load gives the flags that were not typed their values from the variables, and then from the file.
func (s *session) load(cmd *cobra.Command) (err error) {
	s.loaded, s.flags, s.origins, s.run.Check = true, cmd.Flags(), make(map[string]origin), cmd.Name()
	s.flags.VisitAll(func(f *pflag.Flag) {
		// An empty source is kept, so that it fails: it must not turn a check into a lesser one.
		switch value, set := os.LookupEnv(variableOf(f.Name)); {
		case f.Changed:
			s.origins[f.Name] = fromArgument
		case f.Name != "help" && (value != "" || set && f.Name == "source"):
			s.secrets.add(value)
			err = cmp.Or(err, s.set(f.Name, fromVariable, variableOf(f.Name), value))
		}
	})
	err = cmp.Or(err, s.loadFile(cmd.Root()))
	if cmd.Name() == "verify" {
		s.run.Check = map[bool]string{false: string(diff.CheckIntact), true: string(diff.CheckSource)}[s.flags.Changed("source")]
	}
	return cmp.Or(err, s.unattended.check())
}

func (s *session) loadFile(root *cobra.Command) (err error) {
	if s.configFile == "" {
		if s.origins["config"] == fromArgument {
			return errors.New("--config is empty")
		}
		return nil
	}
	known := make(map[string]bool)
	for _, cmd := range root.Commands() {
		cmd.Flags().VisitAll(func(f *pflag.Flag) { known[f.Name] = f.Value.Type() == "stringArray" || f.Value.Type() == "load" })
	}
	delete(known, "config")
	delete(known, "help")
	// What a faulty file does say still counts, so that the failure reaches its output and metrics.
	s.file, err = config.Load(s.configFile, known)
	for _, side := range s.file.Sides {
		s.secrets.add(side.Address)
	}
	for _, o := range s.file.Options {
		if s.secrets.add(o.Values...); s.flags.Lookup(o.Name) != nil && s.origins[o.Name] == 0 {
			err = cmp.Or(err, s.set(o.Name, fromFile, fmt.Sprintf("%s: line %d: %s", s.configFile, o.Line, o.Name), o.Values...))
		}
	}
	return err
}

func (s *settings) set(name string, from origin, where string, values ...string) error {
	flag := s.flags.Lookup(name)
	for _, value := range values {
		if _, hasPage := flag.Value.(reportFormat); name == "format" && value == string(formatHTML) && !hasPage {
			continue // it is meant for other commands
		}
		if spelled, found := map[string]string{"yes": "true", "on": "true", "no": "false", "off": "false"}[strings.ToLower(value)]; found && flag.Value.Type() == "bool" {
			value = spelled
		}
		if err := flag.Value.Set(value); err != nil {
			return fmt.Errorf("%s: %w", where, explainValue(flag, err))
		}
		flag.Changed, s.origins[name] = true, from
	}
	return nil
}

// keepShared makes the flags that end an error safe to paste, by repeating their values from a variable or the file.
func (s *session) keepShared(line string) string {
	for _, name := range []string{"exclude", "ignore-column", "as"} {
		// A column that comparisons pass over must not drop out of the backups as well.
		isForOthers := name == "ignore-column" && s.run.Check == "baseline"
		if !s.isShared(name) || isForOthers {
			continue
		}
		if list, isList := s.flags.Lookup(name).Value.(pflag.SliceValue); isList {
			line = shell.KeepValues(line, "--"+name, list.GetSlice())
		}
	}
	return line
}

// salvage learns where the output and the metrics go, after a usage error that may have come before their flags.
func (s *session) salvage(cmd *cobra.Command, args []string) {
	lenient := pflag.NewFlagSet("", pflag.ContinueOnError)
	lenient.ParseErrorsAllowlist.UnknownFlags, lenient.Usage = true, func() {}
	for _, name := range []string{"metrics-file", "output", "config", "format", "log-format", "source"} {
		if flag := cmd.Flags().Lookup(name); flag != nil {
			lenient.AddFlag(flag)
		}
	}
	if lenient.HasFlags() {
		_ = lenient.Parse(args) // the first error is the one to report
		_ = s.load(cmd)
	}
}

// general gives the flags as they stand once loaded.
func (s *settings) general() config.Flags {
	return config.Flags{
		Value:      func(flag string) string { return s.flags.Lookup(flag).Value.String() },
		Overrides:  func(flag string) bool { return s.origins[flag] > fromFile },
		NoDefaults: s.noDefaults,
	}
}

func (s *settings) address(text string) string { return s.file.Address(text, s.general()) }

// checkSides fails if an argument or --source has a path after a side that cannot have that path.
func (s *settings) checkSides(args []string) error {
	if source := s.flags.Lookup("source"); source != nil {
		args = append(slices.Clone(args), source.Value.String())
	}
	for _, arg := range args {
		if _, err := s.file.Side(arg); err != nil {
			return err
		}
	}
	return nil
}
