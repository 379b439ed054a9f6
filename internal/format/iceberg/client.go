package iceberg

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/rowproof/rowproof/internal/base/limits"
	"github.com/rowproof/rowproof/internal/base/work"
)

const (
	requestTimeout = time.Minute
	attempts       = 4
	// firstPause doubles with each attempt.
	firstPause = 200 * time.Millisecond
	// mostQuoted is the characters of a catalog's own message that an error repeats.
	mostQuoted = 300
)

// Signer adds AWS's Signature Version 4 to a request that has no body.
type Signer func(ctx context.Context, request *http.Request, service, region string) error

// client asks one REST catalog, and only ever that host: it follows no redirect.
type client struct {
	address *catalogAddress
	token   string
	sign    Signer
	http    http.Client
}

// passingError is a failure that another attempt may not meet.
type passingError struct{ error }

func newClient(address *catalogAddress, sign Signer) (*client, error) {
	token, err := address.token()
	if err != nil {
		return nil, err
	}
	if (token != "" || address.service != "") && !address.isPrivate() {
		return nil, errors.New("rowproof sends credentials over plain HTTP only to this machine. Use iceberg+https://")
	}
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &client{address: address, token: token, sign: sign, http: http.Client{Timeout: requestTimeout, CheckRedirect: stay}}, nil
}

// get decodes the answer to a path, which is escaped already and may have a query.
func get[Answer any](ctx context.Context, c *client, path string) (*Answer, error) {
	body, err := c.fetch(ctx, path)
	if err == nil {
		err = limits.CheckJSON(body)
	}
	answer := new(Answer)
	if err == nil && json.Unmarshal(body, answer) != nil {
		err = errors.New("the answer is not that of a REST catalog. Check the address's option base")
	}
	if err != nil {
		withoutQuery, _, _ := strings.Cut(path, "?")
		return nil, fmt.Errorf("the Iceberg catalog at %s%s: %w", &c.address.origin, withoutQuery, err)
	}
	return answer, nil
}

func (c *client) fetch(ctx context.Context, path string) ([]byte, error) {
	for attempt := 1; ; attempt++ {
		body, err := c.fetchOnce(ctx, path)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if _, passing := errors.AsType[passingError](err); !passing || attempt == attempts {
			return body, err
		}
		if err := work.Sleep(ctx, firstPause<<(attempt-1)); err != nil {
			return nil, err
		}
	}
}

func (c *client) fetchOnce(ctx context.Context, path string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.address.origin.String()+path, http.NoBody)
	if err != nil {
		return nil, errors.New("that is not a URL. Check the address's option base")
	}
	request.Header.Set("Accept", "application/json")
	request.Header.Set("User-Agent", "rowproof")
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	if c.address.service != "" {
		if err := c.sign(ctx, request, c.address.service, c.address.region); err != nil {
			return nil, err
		}
	}
	response, err := c.http.Do(request)
	if err != nil {
		cause := errors.Unwrap(err) // the outer error only repeats the URL
		return nil, passingError{errors.New(c.hideSecrets(request, cause.Error()))}
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(io.LimitReader(response.Body, limits.Manifest+1))
	switch {
	case err != nil:
		return nil, passingError{errors.New(c.hideSecrets(request, err.Error()))}
	case len(body) > limits.Manifest:
		return nil, limits.Exceeded("its answer", limits.Manifest, "bytes")
	case response.StatusCode != http.StatusOK:
		return nil, c.refusal(request, response.StatusCode, body)
	}
	return body, nil
}

func (c *client) refusal(request *http.Request, status int, body []byte) error {
	text := strings.TrimSpace(fmt.Sprintf("the catalog answered %d %s", status, http.StatusText(status)))
	var answer struct {
		Error   struct{ Message string }
		Message string // where AWS puts it
	}
	_ = json.Unmarshal(body, &answer) // a proxy's page has no message
	if message := answer.Error.Message + answer.Message; message != "" {
		text += fmt.Sprintf(": %.*q", mostQuoted, c.hideSecrets(request, message))
	}
	denied := status == http.StatusUnauthorized || status == http.StatusForbidden
	switch {
	case status == http.StatusTooManyRequests || status >= http.StatusInternalServerError:
		return passingError{errors.New(text)}
	case status/100 == 3:
		text += ". Give the catalog's own address, since rowproof follows no redirect"
	case status == http.StatusNotFound:
		text += ". Check the names in the address, and its options base and warehouse"
	case denied && c.address.service != "":
		text += ". Check that the AWS credentials may read the table in this region"
	case denied:
		text += ". Put a token that may read the table in " + TokenVariable
	}
	return errors.New(text)
}

// hideSecrets takes the credentials out of a server's words. AWS quotes the headers of a request whose signature it rejects.
func (c *client) hideSecrets(request *http.Request, text string) string {
	for _, secret := range []string{request.Header.Get("Authorization"), request.Header.Get("X-Amz-Security-Token"), c.token} {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, "***")
		}
	}
	return text
}
