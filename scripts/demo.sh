#!/bin/sh
# Snapshots the example dump, verifies it, verifies a damaged copy, and finds a changed cell.
set -eu

PATH=$PWD/bin:$PATH
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -R examples/shop-dump "$work/dump"
cd "$work"

# show EXIT COMMAND... prints a command, runs it, and requires that exit code.
show() {
	want=$1
	shift
	printf '\n$ %s\n' "$*"
	"$@" && got=0 || got=$?
	[ "$got" = 0 ] || echo "(exit code $got)"
	[ "$got" = "$want" ]
}

show 0 rowproof baseline dump snapshot
show 0 rowproof verify snapshot

printf '\nNow change one byte in a copy of the snapshot.\n'
cp -R snapshot damaged
printf '!' | dd of=damaged/shop/orders/part-00000.parquet bs=1 seek=500 conv=notrunc 2>/dev/null
show 1 rowproof verify damaged

printf '\nNow change one total in a copy of the dump, and find it.\n'
cp -R dump edited
sed '/^(42,/s/,25\.98,/,52.98,/' dump/shop.orders.sql >edited/shop.orders.sql
show 1 rowproof diff snapshot edited
