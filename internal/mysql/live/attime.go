package live

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/mysql/rewind"
)

// PositionAt gives a server's position after the last transaction that was committed by a time.
func PositionAt(ctx context.Context, address string, when time.Time, opts Options) (rowproof.Position, error) {
	view, err := dial(ctx, address, opts, quietWait)
	if err != nil {
		return rowproof.Position{}, err
	}
	defer view.Close(ctx)
	var position rowproof.Position
	err = view.guard.Do(ctx, func(ctx context.Context) error {
		position, err = view.positionAt(ctx, when)
		return err
	})
	if err != nil {
		return rowproof.Position{}, fmt.Errorf("find the position at %s: %w", when.UTC().Format(time.RFC3339), err)
	}
	position.Time, position.Exact, position.Method = when, true, rowproof.MethodGiven
	return position, nil
}

// positionAt is for a view that holds nothing.
func (v *View) positionAt(ctx context.Context, when time.Time) (rowproof.Position, error) {
	s := v.sessions[0]
	log, err := inspectLog(ctx, s, nil)
	if err != nil {
		return rowproof.Position{}, err
	}
	if obstacle := log.obstacle(); obstacle != nil {
		return rowproof.Position{}, errors.New(obstacle.Detail)
	}
	skew, err := readSkew(ctx, s)
	if err != nil {
		return rowproof.Position{}, err
	}
	now := time.Now().Add(skew)
	if when.After(now) {
		return rowproof.Position{}, fmt.Errorf("that is in the future, since the server's clock says %s. Check the time's zone", now.UTC().Format(time.RFC3339))
	}
	end, err := log.read(ctx, s)
	if err != nil {
		return rowproof.Position{}, err
	}
	opts := v.past.opts
	opts.Filtered = log.filters
	opts.Grantee = log.grantee
	return rewind.PositionAt(ctx, opts, rewind.Reading{To: logEndOf(end), HasGTIDs: log.gtids}, when, now)
}
