package server

import (
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/rowproof/rowproof/internal/base/strictjson"
)

// slots bound the jobs of one kind. There is no queue, since a job may take hours.
type slots struct {
	kind  string
	taken chan struct{}
	retry time.Duration
}

func (s *Server) newSlots(kind string, retry time.Duration) *slots {
	pool := &slots{kind, make(chan struct{}, s.MaxJobs), retry}
	s.metrics.Running(kind, pool.running)
	return pool
}

func (p *slots) running() int { return len(p.taken) }

// with calls job with the request's body. The slot comes first, so that no more bodies are in memory than there are slots.
func (p *slots) with(x *exchange, mostBytes int64, job func(body string) error) error {
	if mediaType, _, _ := mime.ParseMediaType(x.r.Header.Get("Content-Type")); mediaType != jsonType { // which no form can send
		return &refusal{status: http.StatusUnsupportedMediaType, Code: codeNotJSON, Message: "send the header Content-Type: " + jsonType}
	}
	if x.r.URL.RawQuery != "" { // or ?redact=true would be passed over in silence
		return &refusal{status: http.StatusBadRequest, Code: code(strictjson.Invalid), Message: "the URL takes no parameters. Put them in the body"}
	}
	if x.r.ContentLength > mostBytes {
		return tooLarge(mostBytes)
	}
	in := http.MaxBytesReader(x.w, x.r.Body, mostBytes)
	select {
	case p.taken <- struct{}{}:
		defer func() { <-p.taken }()
	default:
		if x.r.Header.Get("Expect") == "" { // a client that is cut off while it sends may never see the answer
			_, _ = io.Copy(io.Discard, in)
		}
		x.w.Header().Set("Retry-After", strconv.Itoa(int(p.retry.Seconds())))
		return &refusal{status: http.StatusTooManyRequests, Code: codeBusy, Message: fmt.Sprintf("the server is at its limit of %d %s jobs. Try again later", cap(p.taken), p.kind)}
	}
	var body strings.Builder
	body.Grow(int(max(x.r.ContentLength, 0)))
	_, err := io.Copy(&body, in)
	switch _, over := errors.AsType[*http.MaxBytesError](err); {
	case over:
		return tooLarge(mostBytes)
	case errors.Is(err, os.ErrDeadlineExceeded):
		return &refusal{status: http.StatusRequestTimeout, Code: codeSlow, Message: "the body took too long to arrive"}
	case err != nil:
		return &refusal{status: http.StatusBadRequest, Code: code(strictjson.Invalid), Message: "the body was cut short"}
	}
	return job(body.String())
}

func tooLarge(mostBytes int64) error {
	return &refusal{status: http.StatusRequestEntityTooLarge, Code: codeTooLarge, Message: fmt.Sprintf("the body may have at most %d bytes", mostBytes)}
}
