package restore

import (
	"fmt"
	"strings"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/base/shell"
	"github.com/rowproof/rowproof/internal/mysql/load"
)

// cannotCreate says how to do without an object, unless the error has a next step of its own.
func (r *run) cannotCreate(o *load.Object, err error) error {
	if load.NeedsTrust(err) {
		return fmt.Errorf("create the %s: %w", o, err)
	}
	return fmt.Errorf("create the %s: %w. %s", o, err, adviceToSkip(o.Kind, r.storedName(o)))
}

// storedName is the name in the snapshot, by which the flags choose. The object may be bound for another database.
func (r *run) storedName(o *load.Object) rowproof.TableName {
	return rowproof.TableName{Schema: r.databaseOf(o).move.From, Table: o.Name}
}

func adviceToSkip(kind rowproof.ObjectKind, stored rowproof.TableName) string {
	if kind == rowproof.ObjectTrigger {
		return "To restore the tables alone, with no triggers: --tables-only"
	}
	return adviceToExclude(stored)
}

func adviceToExclude(name rowproof.TableName) string {
	return "To restore the rest: --exclude " + shell.Word(name.String())
}

// adviceForTheRest ends the error of a run that cannot finish an earlier one. It is "" if the earlier run made every object.
func (r *run) adviceForTheRest() string {
	var flags []string
	for _, o := range r.objects {
		if !r.databaseOf(o).found.Has(load.NamespaceOf(o.Kind), o.Name) {
			flags = append(flags, "--table "+shell.Word(r.storedName(o).String()))
		}
	}
	if flags == nil {
		return ""
	}
	return ". To create only the remaining objects: " + strings.Join(flags, " ")
}
