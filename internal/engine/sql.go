package engine

import (
	"context"
	"database/sql"
	"errors"
	"net/url"
	"strings"

	"github.com/rowproof/rowproof/internal/base/usertext"
)

// Querier runs a statement, as [Table.Query] does.
type Querier func(ctx context.Context, sql string, emit func(cells [][]byte) error) error

// All returns a small result whole.
func (q Querier) All(ctx context.Context, sql string) (rows [][]string, err error) {
	err = q(ctx, sql, func(cells [][]byte) error { rows = append(rows, Strings(cells)); return nil })
	return rows, err
}

// Through makes a Querier of database/sql.
func Through(query func(context.Context, string, ...any) (*sql.Rows, error)) Querier {
	return func(ctx context.Context, statement string, emit func([][]byte) error) error {
		rows, err := query(ctx, statement)
		if err != nil {
			return err
		}
		defer func() { _ = rows.Close() }()
		names, err := rows.Columns()
		values, cells, targets := make([]sql.NullString, len(names)), make([][]byte, len(names)), make([]any, len(names))
		buffers := make([][]byte, len(names))
		for i := range values {
			targets[i], buffers[i] = &values[i], []byte{}
		}
		for err == nil && rows.Next() {
			if err = rows.Scan(targets...); err != nil {
				break
			}
			for i, value := range values {
				if cells[i] = nil; value.Valid {
					buffers[i] = append(buffers[i][:0], value.String...)
					cells[i] = buffers[i]
				}
			}
			err = emit(cells)
		}
		if err != nil {
			return err
		}
		return rows.Err()
	}
}

// ParseURL reads an address whose password may hold any character but a bare %,
// or come from the option password-file. Its errors repeat nothing of it.
func ParseURL(address, form string) (*url.URL, error) {
	scheme, rest, _ := strings.Cut(address, "://")
	at := strings.LastIndexByte(rest, '@')
	u, err := url.Parse(strings.ToLower(scheme) + "://" + rest[at+1:])
	rawUser, rawPassword, _ := strings.Cut(rest[:max(at, 0)], ":")
	user, errUser := url.PathUnescape(rawUser)
	password, errPassword := url.PathUnescape(rawPassword)
	if err != nil || errUser != nil || errPassword != nil || u.Fragment != "" || strings.ContainsAny(rawUser, "/?") {
		return nil, errors.New("the address is not valid. Write " + form + ", with %25 for % and %40 for an @ after the host")
	}
	options := u.Query()
	if file := options.Get("password-file"); file != "" && password == "" {
		if password, err = usertext.Password(file); err != nil {
			return nil, err
		}
	}
	options.Del("password-file")
	if u.RawQuery = strings.ReplaceAll(options.Encode(), "+", "%20"); password != "" {
		u.User = url.UserPassword(user, password)
	} else if user != "" {
		u.User = url.User(user)
	}
	return u, nil
}
