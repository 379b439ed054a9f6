package store

import (
	"context"
	"errors"
)

// PartBytes is above the least part that any store takes, 5 MiB. With 10,000 parts, it allows a file of 78 GiB.
const PartBytes = 8 << 20

// objectWriter sends an object in parts, or at once if it is no larger than one.
type objectWriter struct {
	ctx    context.Context // Write has no place for it
	folder *leasedFolder
	name   string

	// upload is nil until the first part is sent, and again once the object is complete.
	upload  Upload
	pending []byte
}

func (w *objectWriter) Write(data []byte) (int, error) {
	for rest := data; len(rest) > 0; {
		if len(w.pending) == PartBytes {
			if err := w.sendPart(); err != nil {
				return 0, err
			}
		}
		n := min(len(rest), PartBytes-len(w.pending))
		w.pending = append(w.pending, rest[:n]...)
		rest = rest[n:]
	}
	return len(data), nil
}

func (w *objectWriter) sendPart() error {
	if w.upload == nil {
		upload, err := w.folder.objects.StartUpload(w.ctx, w.folder.keyOf(w.name))
		if err != nil {
			return err
		}
		w.upload = upload
	}
	err := w.upload.Send(w.ctx, w.pending)
	w.pending = w.pending[:0]
	return w.explain(err)
}

// explain words the failure of an upload whose key another writer has taken, and passes any other error on.
func (w *objectWriter) explain(err error) error {
	if errors.Is(err, ErrConditionFailed) {
		return Busy(w.folder.address())
	}
	return err
}

func (w *objectWriter) Finish() error {
	if err := w.folder.checkHeld(); err != nil {
		return err
	}
	if w.upload == nil {
		return w.folder.put(w.ctx, w.name, w.pending)
	}
	if err := w.sendPart(); err != nil {
		return err
	}
	if err := w.upload.Complete(w.ctx); err != nil {
		return w.explain(err)
	}
	w.upload = nil
	return nil
}

func (w *objectWriter) FinishSoon() error {
	if w.upload != nil {
		return w.Finish()
	}
	if err := w.folder.checkHeld(); err != nil {
		return err
	}
	content := w.pending
	w.pending = nil
	return w.folder.background.Start(w.ctx, len(content), func(ctx context.Context) error { return w.folder.put(ctx, w.name, content) })
}

func (w *objectWriter) Discard() {
	if w.upload == nil {
		return
	}
	ctx, cancel := cleanupContext(w.ctx)
	defer cancel()
	_ = w.upload.Abort(ctx) // Abandon tries again
	w.upload = nil
}
