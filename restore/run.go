package restore

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/mysql/conn"
	"github.com/rowproof/rowproof/internal/mysql/load"
	"github.com/rowproof/rowproof/internal/sql/ddl"
	"github.com/rowproof/rowproof/internal/sql/sqltext"
)

// cleanUpTime bounds the removal of a failed run's staging tables. The next run removes what is left.
const cleanUpTime = 30 * time.Second

// run carries out a plan.
type run struct {
	*plan
	address conn.Address
	opts    Options
	// control holds the locks, and runs every statement that adds or changes a name.
	// So a run that has lost its locks can do neither.
	control *load.Session
}

func (r *run) notify(format string, args ...any) {
	if r.opts.Notify != nil {
		r.opts.Notify(fmt.Sprintf(format, args...))
	}
}

func (r *run) restore(ctx context.Context) error {
	if err := r.connect(ctx); err != nil {
		return err
	}
	defer func() { r.control.Close(ctx) }()
	r.caveats = append(r.caveats, r.control.Caveats...)
	for _, d := range r.databases {
		var err error
		if d.found, err = r.control.Inspect(ctx, d.move.To); err != nil {
			return fmt.Errorf("list what %s holds: %w", sqltext.Name(d.move.To), err)
		}
	}
	restoreTables := r.restoreTables
	if r.adoptPublished() {
		restoreTables = r.proveAgain
	}
	if err := restoreTables(ctx); err != nil {
		return err
	}
	err := r.createObjects(ctx)
	if err == nil {
		err = r.control.Withdraw(ctx, r.claims()...)
	}
	if err != nil {
		return errors.Join(err, errors.New("the tables are proved and in place, but the restore is not finished. Remove the cause, and run the same command again"))
	}
	return nil
}

// connect opens the control session, and takes the locks.
func (r *run) connect(ctx context.Context) error {
	control, err := load.Dial(ctx, r.address)
	if err != nil {
		return err
	}
	for _, d := range r.databases {
		if err := control.Lock(ctx, d.move.To); err != nil {
			control.Close(ctx)
			return err
		}
	}
	r.control = control
	return nil
}

// claims gives those that the run has so far.
func (r *run) claims() (claims []*load.Claim) {
	for _, d := range r.databases {
		if d.claim != nil {
			claims = append(claims, d.claim)
		}
	}
	return claims
}

func (r *run) restoreTables(ctx context.Context) error {
	if err := r.checkNamesAreFree(); err != nil {
		return err
	}
	for _, step := range []func(context.Context) error{r.stake, r.createTables, r.tryObjects, r.fillAndProve, r.publish} {
		if err := step(ctx); err != nil {
			return errors.Join(err, r.cleanUp(ctx))
		}
	}
	return nil
}

func (r *run) checkNamesAreFree() error {
	var taken []string
	check := func(d *database, space load.Namespace, name string) {
		if d.found.Has(space, name) {
			taken = append(taken, fmt.Sprintf("the %s %s", space, rowproof.TableName{Schema: d.move.To, Table: name}))
		}
	}
	for _, t := range r.tables {
		check(t.database, load.Tables, t.Name.Table)
	}
	for _, o := range r.allObjects() {
		check(r.databaseOf(o), load.NamespaceOf(o.Kind), o.Name)
	}
	for _, t := range r.tables {
		for _, key := range t.ForeignKeys() {
			check(t.database, load.ForeignKeys, key.Name)
		}
	}
	if taken == nil {
		return nil
	}
	return fmt.Errorf("%w, and the server has %s. Name a new database in the address", ErrExists, listSome(taken))
}

// stake creates the databases, clears what dead runs left in them, and claims them.
func (r *run) stake(ctx context.Context) error {
	work := r.work()
	for _, d := range r.databases {
		name := sqltext.Name(d.move.To)
		if err := r.createIfAbsent(ctx, d); err != nil {
			return fmt.Errorf("create the database %s: %w", name, err)
		}
		for _, dead := range d.found.Claims {
			if dead.Published && dead.Work != work { // another restore can still be finished
				continue
			}
			r.notify("removing the staging tables that an earlier run left in %s", name)
			if err := r.control.Clear(ctx, dead); err != nil {
				return fmt.Errorf("remove an earlier run's staging tables from %s: %w", name, err)
			}
		}
		d.claim = load.NewClaim(d.move.To, work)
		if err := r.control.Stake(ctx, d.claim); err != nil {
			return fmt.Errorf("create a table in %s: %w", name, err)
		}
	}
	return nil
}

func (r *run) createIfAbsent(ctx context.Context, d *database) (err error) {
	if d.found.Exists {
		return nil
	}
	if err := r.control.CreateDatabase(ctx, d.create, d.ansiQuotes); err != nil {
		return err
	}
	d.found, err = r.control.Inspect(ctx, d.move.To)
	return err
}

func (r *run) createTables(ctx context.Context) error {
	for i, t := range r.tables {
		t.Staging = t.database.claim.StagingName(i)
		if err := r.control.Create(ctx, t.Table); err != nil {
			return fmt.Errorf("create %s: %w", t.Name, err)
		}
	}
	return nil
}

// publish gives the proved tables their foreign keys and triggers, and then their names.
func (r *run) publish(ctx context.Context) error {
	var tables []*load.Table
	for _, t := range r.tables {
		tables = append(tables, t.Table)
		parentOf := func(key ddl.ForeignKey) rowproof.TableName {
			name, _ := r.parentOf(t, key)
			return name
		}
		if err := r.control.AddForeignKeys(ctx, t.Table, parentOf); err != nil {
			return fmt.Errorf("add the foreign keys of %s: %w", t.Name, err)
		}
	}
	for _, t := range r.triggers {
		if err := r.control.CreateTrigger(ctx, t.Object, t.on.Table); err != nil {
			return fmt.Errorf("create the %s: %w", t.Object, err)
		}
	}
	r.notify("every table is proved, and now gets its name")
	if err := r.control.Publish(ctx, r.claims(), tables); err != nil {
		return fmt.Errorf("give the tables their names: %w", err)
	}
	return nil
}

// cleanUp follows a failure, which may have cost the control session.
func (r *run) cleanUp(ctx context.Context) error {
	claims := r.claims()
	if claims == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanUpTime)
	defer cancel()
	r.control.Close(ctx)
	err := r.connect(ctx)
	for i := 0; i < len(claims) && err == nil; i++ {
		err = r.control.Clear(ctx, claims[i])
	}
	if err != nil {
		// It is not wrapped, so that the first failure alone says what kind this one is.
		return errors.New("tables named _rowproof_* may be left, and the next run removes them: " + err.Error())
	}
	return nil
}
