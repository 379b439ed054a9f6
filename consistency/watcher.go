package consistency

import (
	"context"
	"sync"

	"github.com/rowproof/rowproof/internal/mysqlconn"
)

// watcher reads the catalog as it is now. It needs a session outside the
// snapshot: inside, MySQL shows the old catalog, yet a scan reads whichever
// table has the name now, such as the half-filled copy of an online ALTER.
type watcher struct {
	// connect is called at most once, and only if the server moves during a scan.
	connect func(context.Context) (*mysqlconn.Session, error)

	mu      sync.Mutex
	session *mysqlconn.Session
	err     error
}

// created returns a table's creation time, or "" if it is gone.
func (w *watcher) created(ctx context.Context, name TableName) (string, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.session == nil && w.err == nil {
		w.session, w.err = w.connect(ctx)
	}
	if w.err != nil {
		return "", w.err
	}
	rows, err := catalog{w.session, []TableName{name}}.rows(ctx, "TABLES", "CAST(CREATE_TIME AS BINARY)", "")
	if found := rows[name]; len(found) == 1 {
		return found[0][0], nil
	}
	return "", err
}

func (w *watcher) close(ctx context.Context) {
	if w.session != nil {
		w.session.Close(ctx)
		w.session = nil
	}
}
