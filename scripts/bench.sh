#!/bin/sh
# Usage: bench.sh [FLAGS OF ./bench]
# Installs the peers, and runs the benchmark with everything on the same two cores.
set -eu

# conda-forge lacks these.
missing=
for program in mydumper:mydumper pt-table-checksum:percona-toolkit /usr/bin/time:time; do
	command -v "${program%:*}" >/dev/null || missing="$missing ${program#*:}"
done
if [ -n "$missing" ]; then
	[ "$(id -u)" = 0 ] || { echo "some peers are missing; on Debian: apt-get install$missing" >&2 && exit 1; }
	apt-get update -qq && apt-get install -qq -y --no-install-recommends $missing >&2
fi

server=$(sh scripts/install.sh mysql-8.4.2 mysql-server=8.4.2)
client=$(sh scripts/install.sh client-8.4.2 mysql-client=8.4.2)
readers=$(sh scripts/install.sh readers duckdb-cli pyarrow)
go build -o bin/bench ./bench
ROWPROOF_TEST_DELTALAKE=$(sh scripts/install.sh deltalake-1.5.0 python=3.11 deltalake=1.5.0 pyarrow)/python
ROWPROOF_TEST_WEED=$(sh scripts/install.sh seaweedfs-4.18 seaweedfs=4.18)/weed
export ROWPROOF_TEST_DELTALAKE ROWPROOF_TEST_WEED
go build -C internal/dev/icebergwriter -o "$PWD/bin/icebergwriter" .
PATH=$PWD/bin:$client:$PATH:$readers
PATH=$server:$PATH exec taskset -c 0,1 bin/bench "$@"
