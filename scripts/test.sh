#!/bin/sh
# Usage: test.sh [all|mariadb] [GO TEST ARGUMENTS]
# Finds or installs the programs that the tests start, then runs the tests.
set -eu

# conda-forge has neither MariaDB's server nor mydumper, and a browser is the system's.
from_system() {
	PATH=$PATH:/usr/sbin command -v "$1" || { echo "$1 is missing; on Debian: apt-get install $2" >&2 && exit 1; }
}

# Several packages at once fill the time that each spends waiting.
pace="-short -p 3"
if [ "${1:-}" = all ]; then
	pace="-p 1" # each package starts five servers, and some a cluster
	mariadbd=$(from_system mariadbd "mariadb-server-core mariadb-client")
	ROWPROOF_TEST_MYDUMPER=$(from_system mydumper mydumper)
	ROWPROOF_TEST_PT_OSC=$(from_system pt-online-schema-change percona-toolkit)
	export ROWPROOF_TEST_PT_OSC
	export ROWPROOF_TEST_GALERA="${ROWPROOF_TEST_GALERA:-/usr/lib/galera/libgalera_smm.so}"
	[ -e "$ROWPROOF_TEST_GALERA" ] || { echo "$ROWPROOF_TEST_GALERA is missing; on Debian: apt-get install galera-4" >&2 && exit 1; }
	[ -n "${ROWPROOF_TEST_CHROMIUM:-}" ] || ROWPROOF_TEST_CHROMIUM=$(from_system chromium "chromium fonts-liberation")
	export ROWPROOF_TEST_CHROMIUM
	readers=$(sh scripts/install.sh readers duckdb-cli pyarrow)
	export ROWPROOF_TEST_MYDUMPER ROWPROOF_TEST_DUCKDB="$readers/duckdb" ROWPROOF_TEST_PYTHON="$readers/python"
	ROWPROOF_TEST_TRINO=$(sh scripts/install.sh trino-434 trino-server=434)/..
	ROWPROOF_TEST_SPARK=$(sh scripts/install.sh spark-4.1.2 pyspark=4.1.2 openjdk=17)/python
	export ROWPROOF_TEST_TRINO ROWPROOF_TEST_SPARK ROWPROOF_TEST_LARGE=1
	# The two need different versions of Python.
	ROWPROOF_TEST_DELTALAKE=$(sh scripts/install.sh deltalake-1.5.0 python=3.11 deltalake=1.5.0 pyarrow)/python
	ROWPROOF_TEST_PYICEBERG=$(sh scripts/install.sh pyiceberg-0.11.1 python=3.13 pyiceberg=0.11.1 sqlalchemy pyarrow)/python
	ROWPROOF_TEST_ICEBERG_WRITER=$PWD/bin/icebergwriter
	go build -C internal/dev/icebergwriter -o "$ROWPROOF_TEST_ICEBERG_WRITER" .
	export ROWPROOF_TEST_DELTALAKE ROWPROOF_TEST_PYICEBERG ROWPROOF_TEST_ICEBERG_WRITER
	servers=
	for version in 8.4.2 8.0.33 9.6.0; do
		servers=$servers$(sh scripts/install.sh "mysql-$version" "mysql-server=$version")/mysqld:
	done
	# Before 8.0, the server is in the package mysql.
	servers=$servers$(sh scripts/install.sh mysql-5.7.20 mysql=5.7.20)/mysqld:
	export ROWPROOF_TEST_SERVERS="$servers$mariadbd"
	ROWPROOF_TEST_MYSQLDUMP_MYSQL57=$(sh scripts/install.sh mysql-5.7.20 mysql=5.7.20)/mysqldump
	ROWPROOF_TEST_MYSQLDUMP_MYSQL80=$(sh scripts/install.sh client-8.0.33 mysql-client=8.0.33)/mysqldump
	ROWPROOF_TEST_MYSQLDUMP_MYSQL84=$(sh scripts/install.sh client-8.4.2 mysql-client=8.4.2)/mysqldump
	ROWPROOF_TEST_MYSQLDUMP_MYSQL96=$(sh scripts/install.sh client-9.6.0 mysql-client=9.6.0)/mysqldump
	ROWPROOF_TEST_MYSQLDUMP_MARIADB=$(from_system mariadb-dump mariadb-client)
	export ROWPROOF_TEST_MYSQLDUMP_MYSQL57 ROWPROOF_TEST_MYSQLDUMP_MYSQL80 ROWPROOF_TEST_MYSQLDUMP_MYSQL84
	export ROWPROOF_TEST_MYSQLDUMP_MYSQL96 ROWPROOF_TEST_MYSQLDUMP_MARIADB
	shift
elif [ "${1:-}" = mariadb ]; then
	ROWPROOF_TEST_SERVERS=$(from_system mariadbd "mariadb-server-core mariadb-client")
	export ROWPROOF_TEST_SERVERS
	shift
elif [ -z "${ROWPROOF_TEST_SERVERS:-}" ] && ! docker info >/dev/null 2>&1 &&
	! mysqld --no-defaults --version 2>/dev/null | grep -q ' Ver [89]\.'; then
	bin=$(sh scripts/install.sh mysql-8.4.2 mysql-server=8.4.2)
	export ROWPROOF_TEST_SERVERS="$bin/mysqld"
fi

if [ -z "${ROWPROOF_TEST_WEED:-}" ]; then
	ROWPROOF_TEST_WEED=$(sh scripts/install.sh seaweedfs-4.18 seaweedfs=4.18)/weed
	export ROWPROOF_TEST_WEED
fi

ROWPROOF_TEST_MYSQL_CLIENT=${ROWPROOF_TEST_MYSQL_CLIENT:-$(sh scripts/install.sh client-8.4.2 mysql-client=8.4.2)/mysql}
ROWPROOF_TEST_AZURITE=${ROWPROOF_TEST_AZURITE:-$(sh scripts/emulator.sh azurite)}
ROWPROOF_TEST_FAKE_GCS=${ROWPROOF_TEST_FAKE_GCS:-$(sh scripts/emulator.sh fake-gcs-server)}
export ROWPROOF_TEST_MYSQL_CLIENT ROWPROOF_TEST_AZURITE ROWPROOF_TEST_FAKE_GCS

if [ -z "${ROWPROOF_TEST_POSTGRES:-}" ]; then
	# It refuses to run as root, and no other user can reach root's home folder.
	[ "$(id -u)" != 0 ] || export ROWPROOF_CACHE=/var/cache/rowproof
	ROWPROOF_TEST_POSTGRES=$(sh scripts/install.sh postgresql-18.6 postgresql=18.6)/postgres
	export ROWPROOF_TEST_POSTGRES
fi

# A test builds the manual's Go program offline. Its go get reads more modules than a build does.
go mod download
go mod graph >/dev/null

ROWPROOF_TEST_TEMPLATES=$(mktemp -d)
export ROWPROOF_TEST_TEMPLATES
trap 'rm -rf "$ROWPROOF_TEST_TEMPLATES"' EXIT

[ $# -gt 0 ] || set -- ./...
# shellcheck disable=SC2086
go test $pace -count 1 -timeout 45m "$@"
