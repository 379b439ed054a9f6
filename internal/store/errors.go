package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"strings"
)

// Mark gives an error that has the text of err, and also matches a kind of error that callers ask about.
func Mark(err, kind error) error { return markedError{err, kind} }

type markedError struct {
	error
	kind error
}

func (e markedError) Unwrap() []error { return []error{e.error, e.kind} }

// Unanswered words the error of a cloud's client that got no answer from the bucket.
//
// It leaves out the request's URL and a file's name, which may hold secrets. The result never reads
// as fs.ErrNotExist or io.EOF: a failing store is not a missing or a short file.
func Unanswered(err error) error {
	for _, kept := range []error{context.Canceled, ErrConditionFailed} {
		if errors.Is(err, kept) {
			return kept
		}
	}
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return Mark(errors.New("the server did not answer in time"), context.DeadlineExceeded)
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("the answer was cut short")
	}
	if unsent, ok := errors.AsType[*url.Error](err); ok {
		err = unsent.Err
	}
	if unread, ok := errors.AsType[*fs.PathError](err); ok { // a key is often put where its file's name belongs
		err = fmt.Errorf("a file that the settings name cannot be read (%w)", unread.Err)
	}
	oneLine := strings.Join(strings.Fields(err.Error()), " ")
	return errors.New(strings.TrimSuffix(oneLine, "."))
}
