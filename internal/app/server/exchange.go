package server

import (
	"cmp"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"time"

	"github.com/rowproof/rowproof/internal/base/strictjson"
)

const (
	jsonType = "application/json"
	// stallTime is how long a client may leave a response unread, and so hold a job's slot.
	stallTime = 30 * time.Second
	// statusGone is nginx's for a client that left. Only the log and the metrics see it.
	statusGone = 499
)

// code says in one word why a request was refused. The codes of strictjson are codes too.
type code string

const (
	codeUnauthorized code = "unauthorized"
	codeForbidden    code = "forbidden"
	codeNotFound     code = "not_found"
	codeWrongMethod  code = "method_not_allowed"
	codeSlow         code = "request_timeout"
	codeTooLarge     code = "too_large"
	codeNotJSON      code = "unsupported_media_type"
	codeBusy         code = "busy"
	codeGone         code = "client_left"
	codeInternal     code = "internal"
	codeUnavailable  code = "unavailable"
)

// refusal is an answer that is no result.
type refusal struct {
	status  int
	Code    code   `json:"code"`
	Path    string `json:"path,omitempty"`
	Message string `json:"message"`
}

func (r *refusal) Error() string { return r.Message }

func clientLeft() error {
	return &refusal{status: statusGone, Code: codeGone, Message: "the connection was closed"}
}

// refusalOf keeps the text of an unforeseen error, or of a panic, from the client.
func refusalOf(err error) *refusal {
	if r, is := errors.AsType[*refusal](err); is {
		return r
	}
	if fault, is := errors.AsType[*strictjson.Error](err); is {
		statuses := map[code]int{code(strictjson.Unsupported): http.StatusUnprocessableEntity, codeForbidden: http.StatusForbidden}
		return &refusal{cmp.Or(statuses[code(fault.Code)], http.StatusBadRequest), code(fault.Code), fault.Path, fault.Message}
	}
	return &refusal{status: http.StatusInternalServerError, Code: codeInternal, Message: "the server failed. See its log"}
}

// exchange is one request and its response.
type exchange struct {
	w     http.ResponseWriter
	r     *http.Request
	began time.Time
	// status is 0 until the response begins.
	status int
	sent   int64
	// notes end its audit line.
	notes []slog.Attr
}

func (x *exchange) note(attrs ...slog.Attr) { x.notes = append(x.notes, attrs...) }

func (x *exchange) refuse(err error) {
	why := refusalOf(err)
	_ = x.json(why.status, map[string]*refusal{"error": why}) // there is no one left to tell
}

func (x *exchange) json(status int, value any) error {
	return x.stream(status, jsonType, func(out io.Writer) error { return strictjson.Write(out, value) })
}

func (x *exchange) bytes(status int, document []byte) error {
	return x.stream(status, jsonType, func(out io.Writer) error {
		_, err := out.Write(document)
		return err
	})
}

func (x *exchange) stream(status int, mediaType string, write func(io.Writer) error) error {
	header := x.w.Header()
	header.Set("Content-Type", mediaType)
	header.Set("Cache-Control", "no-store")
	header.Set("X-Content-Type-Options", "nosniff")
	x.status = status
	x.w.WriteHeader(status)
	return write(x)
}

// Write sends a part of the body.
func (x *exchange) Write(data []byte) (int, error) {
	_ = http.NewResponseController(x.w).SetWriteDeadline(time.Now().Add(stallTime)) // on a closed connection, the write fails too
	n, err := x.w.Write(data)
	if x.sent += int64(n); err != nil {
		return n, clientLeft()
	}
	return n, nil
}
