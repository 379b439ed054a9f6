package baseline

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"sync"
	"time"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/base/work"
	"github.com/rowproof/rowproof/internal/format/layout"
	"github.com/rowproof/rowproof/internal/mysql/live"
	"github.com/rowproof/rowproof/internal/rows/rowsum"
	"github.com/rowproof/rowproof/internal/store"
)

// Invariant: a checkpoint lists only files that were finished before it was
// written, and a table's listed files hold just the rows of its listed parts.
//
// No store overwrites a file, so each checkpoint has a new name, and the one
// before it is removed afterwards. A file that a checkpoint lists may have been
// removed or replaced since, which its SHA-256 shows.

const (
	// checkpointVersion changes with anything that an unfinished snapshot depends on. A run resumes only from its own.
	checkpointVersion = 3
	// checkpointPause is the least time between two checkpoints, so a short run writes none.
	checkpointPause = 500 * time.Millisecond
	// checkpointShare keeps the writing of checkpoints to a twentieth of the time.
	checkpointShare = 20
	// fileTime is how long a task goes on before it ends its file with a part, so that a checkpoint can list it.
	fileTime = time.Minute
	// lastCheckpointTime bounds the one that a failed run leaves.
	lastCheckpointTime = 10 * time.Second
)

// checkpoint is how far a snapshot of a server has come.
type checkpoint struct {
	Version int         `json:"checkpoint_version"`
	Header  live.Header `json:"header"`
	// Asked is the scope in the options, and Scope the one for the manifest.
	Asked  rowproof.Scope  `json:"asked"`
	Scope  Scope           `json:"scope"`
	Tables []tableProgress `json:"tables"`
	// IgnoreColumns are the patterns in the options.
	IgnoreColumns []string `json:"ignore_columns,omitempty"`
	// Objects are as they were at the position. A resumed run could read only those of its own time.
	Objects *rowproof.Objects `json:"objects"`
}

// tableProgress has a table's finished files, and their rows and digest.
type tableProgress struct {
	Result Table `json:"result"`
	// Whole is set if those are all. Otherwise they hold the Parts, and the next file is NextTask's.
	Whole    bool          `json:"whole"`
	Division live.Division `json:"division"`
	Parts    []int         `json:"parts"`
	NextTask int           `json:"next_task"`
}

func unstarted(table rowproof.Table) tableProgress {
	return tableProgress{Result: Table{Summary: rowproof.Summary{Table: table, Digest: new(rowsum.Sum).Digest()}}}
}

// checkpointer keeps a folder's checkpoint up to date. One goroutine at a time may use it.
type checkpointer struct {
	dir store.Folder
	// written has the numbers of the checkpoints that may be in the folder, in order. last is the highest so far.
	written []int
	last    int
}

// follow saves the progress whenever changed is signalled, until stop is called.
// A checkpoint that fails costs the run nothing, and the next one makes up for it.
func (c *checkpointer) follow(ctx context.Context, changed <-chan struct{}, progress func() *checkpoint) (stop func()) {
	waiting, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() {
		for pause := checkpointPause; work.Sleep(waiting, pause) == nil; {
			select {
			case <-waiting.Done():
				return
			case <-changed:
			}
			began := time.Now()
			_ = work.Guard(func() error { return c.save(ctx, progress()) })
			pause = max(checkpointPause, checkpointShare*time.Since(began))
		}
	})
	return func() {
		cancel()
		running.Wait()
	}
}

func (c *checkpointer) save(ctx context.Context, progress *checkpoint) error {
	if progress == nil {
		return nil
	}
	if err := c.dir.Flush(ctx); err != nil { // or it would list a file that is not there
		return err
	}
	if err := c.removeAllBut(ctx, 1); err != nil { // or they would pile up
		return err
	}
	text, err := json.Marshal(progress)
	if err != nil {
		return err
	}
	c.last++
	file, err := c.dir.Create(ctx, layout.CheckpointName(c.last))
	if err != nil {
		return err
	}
	defer file.Discard()
	_, err = file.Write(text)
	if err == nil {
		err = file.Finish()
	}
	c.written = append(c.written, c.last) // a store may have the file though its answer was lost
	if err != nil {
		return err
	}
	return c.removeAllBut(ctx, 1)
}

// removeAllBut leaves the newest few.
func (c *checkpointer) removeAllBut(ctx context.Context, few int) error {
	for len(c.written) > few {
		err := c.dir.Remove(ctx, layout.CheckpointName(c.written[0]))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("remove the record of the run's progress: %w", err)
		}
		c.written = c.written[1:]
	}
	return nil
}
