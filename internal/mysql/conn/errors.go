package conn

import (
	"errors"

	"github.com/go-sql-driver/mysql"
)

// The server's error numbers that we act on.
const (
	codeDatabaseDenied     = 1044
	codeServerFull         = 1040
	CodeAccessDenied       = 1045
	codeUnknownDatabase    = 1049
	CodeUnknownColumn      = 1054
	codeTableDenied        = 1142
	codeColumnDenied       = 1143
	CodeSyntax             = 1064
	codeNoSuchThread       = 1094
	CodeNoSuchTable        = 1146
	codeUserFull           = 1203
	CodeLockTimeout        = 1205
	CodeDeadlock           = 1213
	codeUserLimit          = 1226
	codePrivilegeNeeded    = 1227
	CodeLogRefused         = 1236
	codeInterrupted        = 1317
	CodeDefinitionChanged  = 1412
	codeSecureOnlyRequired = 3159
)

var errLost = errors.New("the connection to the server was lost")

// Code gives the server's number for err, or 0 if err is not from the server.
func Code(err error) uint16 {
	if server, ok := errors.AsType[*mysql.MySQLError](err); ok {
		return server.Number
	}
	return 0
}

// Denied reports whether the server refused for want of a privilege.
func Denied(err error) bool {
	switch Code(err) {
	case codeDatabaseDenied, codeTableDenied, codeColumnDenied, codePrivilegeNeeded:
		return true
	}
	return false
}

// Full reports whether the server, or the user, may have no more connections.
func Full(err error) bool {
	return Code(err) == codeServerFull || Code(err) == codeUserFull || Code(err) == codeUserLimit
}

// Missing reports whether the server says that a table or its database does not exist.
func Missing(err error) bool {
	return Code(err) == CodeNoSuchTable || Code(err) == codeUnknownDatabase
}
