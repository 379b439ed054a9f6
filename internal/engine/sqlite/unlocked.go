package sqlite

import (
	"context"
	"database/sql"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/history"
)

// unlocked is a file that is read with no lock, as it was when it was opened.
type unlocked struct {
	path string
	was  fs.FileInfo
}

// leaveUnlocked is for another user's file in WAL mode that nobody has open. A
// lock would leave files of ours beside it, and its owner could then no longer write.
func leaveUnlocked(ctx context.Context, unlocking connector, path string, info fs.FileInfo) *unlocked {
	resolved, _ := filepath.EvalSymlinks(path)
	if _, err := os.Stat(resolved + "-wal"); err == nil || !isAnothers(info) {
		return nil
	}
	// SQLite must read the header, since closing a descriptor of our own would drop the whole program's locks on the file.
	pool := sql.OpenDB(unlocking)
	defer func() { _ = pool.Close() }()
	var wal bool
	if err := pool.QueryRowContext(ctx, "SELECT substr(data, 19, 1) = X'02' FROM sqlite_dbpage WHERE pgno = 1").Scan(&wal); err != nil || !wal {
		return nil
	}
	return &unlocked{path, info}
}

func (u *unlocked) check() error {
	if u == nil {
		return nil
	}
	if now, err := os.Stat(u.path); err != nil || now.Size() != u.was.Size() || !now.ModTime().Equal(u.was.ModTime()) {
		return &history.Released{Reason: diff.ReasonUnsteady, Detail: "the file changed while it was read. Run as the file's owner, who can lock it"}
	}
	return nil
}
