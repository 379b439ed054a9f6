#!/bin/sh
# Usage: emulator.sh azurite|fake-gcs-server
# Installs a cloud's emulator into the cache, once, and prints the program's path. conda-forge has neither.
set -eu

cache=${ROWPROOF_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/rowproof}

case $1 in
azurite)
	# It needs Node.js 22, and gets its own.
	bin=$(sh scripts/install.sh azurite-3.37.0 nodejs=22)
	program=$bin/azurite-blob
	[ -x "$program" ] || PATH=$bin:$PATH npm install --global --prefix "$bin/.." --ignore-scripts --no-audit --no-fund --loglevel error azurite@3.37.0 >&2
	;;
fake-gcs-server)
	bin=$cache/fake-gcs-server-1.56.1/bin
	program=$bin/fake-gcs-server
	[ -x "$program" ] || GOBIN=$bin go install -tags disable_grpc_modules github.com/fsouza/fake-gcs-server@v1.56.1 >&2
	;;
esac
echo "$program"
