#!/bin/sh
# Packs a release for this Linux machine, and tries it as a user would. It replaces dist/.
set -eu

version=v0.0.0-check
arch=$(go env GOHOSTARCH)
name=rowproof_${version#v}_linux_$arch
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

make dist TARGETS="linux/$arch" VERSION=$version
cp dist/SHA256SUMS "$work/first"
make dist TARGETS="linux/$arch" VERSION=$version
cmp dist/SHA256SUMS "$work/first"
(cd dist && sha256sum --check --strict SHA256SUMS)

tar -xzf "dist/$name.tar.gz" -C "$work"
checkout=$PWD
cd "$work/$name"
set -x
test "$(./rowproof --version)" = "rowproof version $version"
for file in LICENSE THIRD_PARTY_LICENSES README.md docs/backup.md man/man1/rowproof.1 man/man1/rowproof-verify.1; do
	test -s $file
done
./rowproof completion bash | cmp - completions/rowproof.bash
./rowproof baseline examples/shop-dump snapshot
./rowproof verify snapshot --source examples/shop-dump

# The manual's jobs, done with the packed program.
cd "$checkout"
ROWPROOF_TEST_INSTALLED=$work/$name/rowproof sh scripts/test.sh -run TestTheJob ./cmd/rowproof
