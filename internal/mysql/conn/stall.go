package conn

import (
	"context"
	"errors"
	"slices"
)

// ErrStalled marks a connection on which the server's reply stopped coming.
var ErrStalled = errors.New("a connection to the server stalled. Check the network and any proxy on the way")

const (
	// silentBeats is how long a reply may be silent before the server is asked about it.
	silentBeats = 3
	// mostDoubts is how many answers in a row must speak for a stall. After one, the reply may be on its way.
	mostDoubts = 2
)

// stallWatch tells a connection that has stalled from a statement that takes long, which is just as silent.
type stallWatch struct {
	transfers     int64
	beats, doubts int
}

// silent is called once a beat. It reports whether we have been waiting on the socket since the last.
func (w *stallWatch) silent(s *socket) bool {
	transfers := s.transfers.Load()
	if transfers != w.transfers || s.waiting.Load() == 0 {
		*w = stallWatch{transfers: transfers}
		return false
	}
	w.beats++
	return true
}

// judge ends a silent session, unless the server is working on its statement.
func (w *stallWatch) judge(ctx context.Context, s *Session) {
	if w.beats < silentBeats || s.address.run.overseer.Load() == s { // an overseer's statements have deadlines
		return
	}
	looking, cancel := context.WithTimeout(ctx, max(s.address.patience, s.address.ReadTimeout()))
	defer cancel()
	working := false
	err := s.address.oversee(looking, func(overseer *Session) (err error) {
		working, err = overseer.mayBeWorking(looking, s)
		return err
	})
	if refused := Code(err) != 0; working || refused || ctx.Err() != nil {
		w.doubts = 0
		return
	}
	w.doubts++
	if w.doubts >= mostDoubts && s.socket.transfers.Load() == w.transfers {
		s.stalled.Store(true)
		s.Sever()
	}
}

// mayBeWorking reports false if the server is done with another session's
// statement, never got it, or only waits to send its rows.
func (s *Session) mayBeWorking(ctx context.Context, other *Session) (bool, error) {
	running, err := s.Watch(ctx, s, other)
	if err != nil {
		return false, err
	}
	if _, seesItself := running[s]; !seesItself { // as behind a proxy that strips comments
		return true, nil
	}
	activity, runs := running[other]
	return runs && !slices.Contains([]string{"Sending to client", "Writing to net"}, activity.state), nil
}
