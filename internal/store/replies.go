package store

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"time"
)

const (
	// AttemptTime is enough for the largest request on a slow link.
	AttemptTime = 2 * time.Minute
	// mostReply is more than any range or page of a listing that we ask for.
	mostReply = 64 << 20
)

// WholeReplies is a transport that reads each reply to its end, within [AttemptTime]. The
// retries of the clouds' clients end at the headers, and so would miss a body that is cut short.
type WholeReplies func(*http.Request) (*http.Response, error)

// RoundTrip makes one attempt.
func (send WholeReplies) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithTimeout(request.Context(), AttemptTime)
	defer cancel()
	reply, err := send(request.WithContext(ctx))
	if err != nil {
		return nil, err
	}
	expected := reply.ContentLength
	if request.Method == http.MethodHead {
		expected = 0
	}
	content, err := ReadBody(reply.Body, expected)
	if err != nil {
		return nil, err
	}
	reply.Body = io.NopCloser(bytes.NewReader(content))
	reply.Request = request // its context has not ended
	return reply, nil
}

// ReadBody reads and closes a body of an expected length, which is negative if it is not known.
func ReadBody(body io.ReadCloser, expected int64) ([]byte, error) {
	defer func() { _ = body.Close() }()
	content := bytes.NewBuffer(make([]byte, 0, min(max(expected, 0), mostReply)+bytes.MinRead))
	if _, err := content.ReadFrom(io.LimitReader(body, max(expected, mostReply)+1)); err != nil {
		return nil, err
	}
	if int64(content.Len()) > max(expected, mostReply) {
		return nil, errors.New("the reply is far longer than what was asked for")
	}
	return content.Bytes(), nil
}

// IdleConnections is how many a client keeps to one host: enough for the reads and the writes that are made at once.
const IdleConnections = 2 * Requests

// NewTransport gives a transport of [WholeReplies]. It unpacks nothing, since
// the size and the ranges of an object that is marked as gzip are those of its stored bytes.
func NewTransport() http.RoundTripper {
	transport := &http.Transport{
		Proxy: http.ProxyFromEnvironment, DisableCompression: true, MaxIdleConnsPerHost: IdleConnections, IdleConnTimeout: time.Minute,
	}
	return WholeReplies(transport.RoundTrip)
}
