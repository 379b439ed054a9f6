#!/bin/sh
# Finds or installs a MySQL, and shows rowproof naming the transaction that a pipeline lost.
set -eu

if mysqld --no-defaults --version 2>/dev/null | grep -q ' Ver [89]\.'; then
	mysqld=$(command -v mysqld)
else
	mysqld=$(sh scripts/install.sh mysql-8.4.2 mysql-server=8.4.2)/mysqld
fi
CGO_ENABLED=0 go run ./internal/dev/demo -rowproof "$PWD/bin/rowproof" -mysqld "$mysqld"
