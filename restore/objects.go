package restore

import (
	"context"
	"errors"
	"fmt"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/mysql/load"
)

// tryObjects finds a missing definer or privilege now, and not after hours of loading.
func (r *run) tryObjects(ctx context.Context) error {
	tried := make(map[string]bool)
	for _, o := range r.allObjects() {
		if tried[o.Definer()] {
			continue
		}
		tried[o.Definer()] = true
		if err := r.control.TryDefiner(ctx, r.databaseOf(o).claim, o); err != nil {
			return fmt.Errorf("the %s: %w", o, err)
		}
	}
	for _, t := range r.triggers {
		if err := r.control.TryTrigger(ctx, t.Object, t.on.Table); err != nil {
			return r.cannotCreate(t.Object, err)
		}
	}
	return nil
}

// createObjects makes the routines and events, and then the views, which may call functions. It carries on past a failure.
func (r *run) createObjects(ctx context.Context) error {
	var views, others []*load.Object
	for _, o := range r.objects {
		if o.Kind == rowproof.ObjectView {
			views = append(views, o)
		} else {
			others = append(others, o)
		}
	}
	failures := r.createInRounds(ctx, others)
	failures = append(failures, r.createInRounds(ctx, views)...)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	const most = 10
	if len(failures) > most {
		failures = append(failures[:most:most], fmt.Errorf("and %d more objects", len(failures)-most))
	}
	return errors.Join(failures...)
}

// createInRounds lets the server find the order: a view that needs another waits for the next round.
func (r *run) createInRounds(ctx context.Context, pending []*load.Object) (failures []error) {
	for ctx.Err() == nil {
		var waiting []*load.Object
		var unmet []error
		for _, o := range pending {
			err := r.createUnlessThere(ctx, o)
			if err == nil {
				continue
			}
			failure := r.cannotCreate(o, err)
			if load.LacksDependency(err) {
				waiting = append(waiting, o)
				unmet = append(unmet, failure)
			} else {
				failures = append(failures, failure)
			}
		}
		if len(waiting) == len(pending) {
			return append(failures, unmet...)
		}
		pending = waiting
	}
	return failures
}

// createUnlessThere accepts an object that an earlier run has made.
func (r *run) createUnlessThere(ctx context.Context, o *load.Object) error {
	if r.databaseOf(o).found.Has(load.NamespaceOf(o.Kind), o.Name) {
		return r.checkSame(ctx, o, nil)
	}
	return r.control.CreateObject(ctx, o)
}
