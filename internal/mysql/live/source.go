package live

import (
	"context"
	"fmt"
	"slices"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/rows"
	"github.com/rowproof/rowproof/internal/sql/dialect"
)

// source is a server as one side of a comparison. Until it is held, it has one idle session and no read view.
type source struct {
	address string
	// called is the side's name in messages.
	called string
	opts   Options
	// view is nil after a failure to connect again.
	view *View
	held bool
	// These are from the last look at the server's tables. After a rewind, listed is as of the position.
	database     string
	listed, made []rowproof.TableName
}

// OpenSource connects to a server, and lists its tables. Of the options, a [rows.Request] replaces those that it has too.
func OpenSource(ctx context.Context, address, called string, opts Options) (rows.Source, error) {
	view, err := dial(ctx, address, opts, quietWait)
	if err != nil {
		return nil, err
	}
	s := &source{address: address, called: called, opts: opts, view: view}
	err = view.guard.Do(ctx, func(ctx context.Context) (err error) {
		s.database, s.listed, err = listTables(ctx, view.sessions[0])
		return err
	})
	if err != nil {
		view.Close(ctx)
		return nil, fmt.Errorf("list the tables: %w", err)
	}
	return s, nil
}

func (*source) About() rows.About {
	return rows.About{Dialect: dialect.Lookup(dialect.MySQL), FromMySQL: true}
}

func (s *source) List(rows.Catalog) (rows.Catalog, error) {
	c := rows.Catalog{Tables: slices.Clone(s.listed), Made: s.made}
	if s.database != "" {
		c.Schemas = []string{s.database}
	}
	return c, nil
}

func (s *source) StoredColumns(ctx context.Context, name rowproof.TableName) ([]string, error) {
	if s.held {
		return s.view.storedColumns(name), nil
	}
	return queryStoredColumns(ctx, s.view.sessions[0], name)
}

func (s *source) Hold(ctx context.Context, request rows.Request) (_ rows.View, err error) {
	if s.held {
		s.Close(ctx)
		if s.view, err = dial(ctx, s.address, s.opts, quietWait); err != nil {
			return nil, err
		}
	}
	s.held = true
	opts := s.opts
	opts.ExactFloats = true
	if !request.Placed {
		opts.Rewind = &request.Rewind
	}
	opts.hurried, opts.AsFollower = request.Placed, request.AsFollower
	opts.Reaches = request.Reaches
	opts.StoredElsewhere = request.StoredElsewhere
	opts.Choose = func(database string, present []rowproof.TableName) ([]rowproof.TableName, error) {
		s.database, s.listed = database, slices.Clone(present)
		return s.view.past.findPresent(present), nil
	}
	s.view.past.wanted = request.Tables
	if err := s.view.hold(ctx, opts); err != nil {
		return nil, err
	}
	if s.listed, s.made, err = s.view.listThen(ctx, s.listed); err != nil {
		return nil, err
	}
	return heldView{View: s.view, source: s}, nil
}

func (s *source) Close(ctx context.Context) {
	if s.view != nil {
		s.view.Close(ctx)
		s.view = nil
	}
}

// heldView is a [View] as a [rows.View]. It is also a [rows.Journal], a [rows.Historian] and a [rows.Follower].
type heldView struct {
	*View
	source *source
}

func (v heldView) ConfirmAbsent(ctx context.Context, name rowproof.TableName) error {
	if then, held := v.past.namesThen[name]; held && then != name { // another table has taken its name
		return nil
	}
	lacks, err := v.lacks(ctx, name)
	if err == nil && !lacks {
		err = fmt.Errorf("the %s has %s, but did not list it as a base table. Name its database in the address", v.source.called, name)
	}
	return err
}

func (v heldView) Notes() (notes []string) {
	for _, caveat := range v.caveats {
		notes = append(notes, "on the "+v.source.called+", "+caveat)
	}
	return notes
}
