package restore

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/rowproof/rowproof/internal/mysql/load"
)

// Invariant: a run that finishes an earlier one takes nothing on that run's word,
// since the database has been open to writes. It checks each table and object that it finds.

// adoptPublished takes over an earlier run of the same restore that ended after its tables got their names.
func (r *run) adoptPublished() bool {
	work := r.work()
	var claims []*load.Claim
	for _, d := range r.databases {
		i := slices.IndexFunc(d.found.Claims, func(c *load.Claim) bool { return c.Published && c.Work == work })
		if i < 0 {
			return false
		}
		claims = append(claims, d.found.Claims[i])
	}
	for _, t := range r.tables {
		if !t.database.found.Has(load.Tables, t.Name.Table) {
			return false
		}
	}
	for i, d := range r.databases {
		d.claim = claims[i]
	}
	return true
}

// proveAgain checks the tables and triggers that an earlier run has put in place.
func (r *run) proveAgain(ctx context.Context) error {
	r.notify("an earlier run has put the tables in place, so this run proves them again and finishes that restore")
	for _, c := range r.claims() {
		if err := r.control.DropProbes(ctx, c); err != nil {
			return fmt.Errorf("remove what an earlier run left: %w", err)
		}
	}
	for _, t := range r.tables {
		if err := r.checkTriggers(ctx, t); err != nil {
			return fmt.Errorf("%s: %w", t.Name, err)
		}
	}
	err := r.fillAndProve(ctx)
	if errors.Is(err, ErrChanged) { // it was a user, and not the server
		return fmt.Errorf("%w, and a table has been written to since an earlier run put it in place%s", ErrExists, r.adviceForTheRest())
	}
	return err
}

func (r *run) checkTriggers(ctx context.Context, t *table) error {
	var own []*load.Object
	var names []string
	for _, each := range r.triggers {
		if each.on == t {
			own = append(own, each.Object)
			names = append(names, each.Name)
		}
	}
	if own == nil {
		return nil
	}
	held, err := r.control.Triggers(ctx, t.Table)
	if err != nil {
		return fmt.Errorf("list its triggers: %w", err)
	}
	if !hasInOrder(held, names) {
		return fmt.Errorf("%w, and its triggers have changed since an earlier run put it in place%s", ErrExists, r.adviceForTheRest())
	}
	for _, o := range own {
		if err := r.checkSame(ctx, o, t.Table); err != nil {
			return fmt.Errorf("the %s: %w%s", o, err, r.adviceForTheRest())
		}
	}
	return nil
}

// hasInOrder reports whether some lists have all the names between them, and each keeps their order.
func hasInOrder(lists map[string][]string, names []string) bool {
	count := 0
	for _, list := range lists {
		list = slices.DeleteFunc(list, func(name string) bool { return !slices.Contains(names, name) })
		isElsewhere := func(name string) bool { return !slices.Contains(list, name) }
		if !slices.Equal(list, slices.DeleteFunc(slices.Clone(names), isElsewhere)) {
			return false
		}
		count += len(list)
	}
	return count == len(names)
}

// checkSame fails unless the object that has o's name is the one that this run would create. on is a trigger's table.
func (r *run) checkSame(ctx context.Context, o *load.Object, on *load.Table) error {
	same, err := r.control.HasSame(ctx, r.databaseOf(o).claim, o, on)
	if err != nil {
		return fmt.Errorf("the server has an object of that name, which could not be compared with the snapshot's: %w", err)
	}
	if !same {
		return fmt.Errorf("%w, and the server has another definition under its name", ErrExists)
	}
	return nil
}
