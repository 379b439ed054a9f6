#!/bin/sh
# Usage: compare.sh PORT
# Times rowproof beside its peers. It needs mysql, mydumper, duckdb, hyperfine
# and GNU time, and a MySQL on 127.0.0.1:PORT that has loaded orders.sql and
# lets root in without a password.
set -eu

port=$1
PATH=$(cd "$(dirname "$0")/.." && pwd)/bin:$PATH
source=mysql://root@127.0.0.1:$port/bench
mysql="mysql --no-defaults -uroot -h127.0.0.1 -P$port -N -B bench"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

columns="id customer_id status amount weight order_date created_at updated_at uuid email note attrs"
list() { for column in $columns; do printf "$1," "$column"; done | sed 's/,$//'; }
half=$($mysql -e 'SELECT MAX(id) DIV 2 FROM orders')
crc="SELECT COUNT(*), BIT_XOR(CRC32(CONCAT_WS('#', $(list %s)))) FROM orders WHERE id"
echo "$mysql -e \"$crc <= $half\" & $mysql -e \"$crc > $half\"; wait" >crc.sh

mydumper --defaults-file /dev/null -h 127.0.0.1 -P "$port" -u root -B bench -o dump
rowproof baseline dump snapshot >/dev/null
duckdb -c "COPY (FROM 'snapshot/bench/orders/*.parquet') TO 'orders.csv' (HEADER false)"
types="['BIGINT','INT','VARCHAR','DECIMAL(12,2)','DOUBLE','DATE','TIMESTAMP','TIMESTAMPTZ','VARCHAR','VARCHAR','VARCHAR','VARCHAR']"
echo "SET threads = 2; COPY (FROM read_csv('orders.csv', header = false, names = [$(list "'%s'")], types = $types)) TO 'duck.parquet' (COMPRESSION zstd)" >convert.sql
echo "SET threads = 2; SELECT sum(hash($(list %s::VARCHAR | sed 's/updated_at/&::TIMESTAMP/'))::HUGEINT) FROM 'snapshot/bench/orders/*.parquet'" >hash.sql

measure() {
	hyperfine --ignore-failure --warmup 1 --runs 5 --prepare 'rm -rf out' --export-csv times.csv "$@" >/dev/null 2>&1
	for command in "$@"; do
		rm -rf out
		env time -o peak -f %M sh -c "$command" >/dev/null 2>&1 || [ $? = 1 ] # a diff exits with 1
		grep -F "$command," times.csv | awk -F, -v peak="$(tail -n 1 peak)" \
			'{ printf "%5.2f s median (%.2f-%.2f)  %5.2f s CPU  %4d MB  %s\n", $4, $7, $8, $5 + $6, peak / 1000, $1 }'
	done
	echo
}
measure "sh crc.sh" "rowproof checksum $source --threads 2" "rowproof verify snapshot --source $source --threads 2" "rowproof baseline $source out --threads 2"
measure "duckdb -f convert.sql" "rowproof baseline dump out --threads 2"
measure "duckdb -f hash.sql" "rowproof verify snapshot --threads 2"
du -sk snapshot duck.parquet

# Snapshots with 100 changed rows and with all changed, and the first as DuckDB writes it.
for changed in '[0-9]*[02468]0007:few' '[0-9]*:all'; do
	mkdir -p edited
	cp dump/metadata dump/*-schema*.sql edited
	sed "s/^(\(${changed%:*}\),/(\1,1/; s/^(7,\([0-9]\{1,6\},\)/(7,2\1/" dump/bench.orders.sql >edited/bench.orders.sql
	rowproof baseline edited "${changed#*:}" >/dev/null 2>&1
done
duckdb -c "COPY (FROM 'few/bench/orders/*.parquet') TO 'few.parquet' (COMPRESSION zstd)"
unequal=$(for column in $columns; do printf 'a.%s IS DISTINCT FROM b.%s OR ' "$column" "$column"; done)
echo "SET threads = 2; SELECT count(*) FROM 'snapshot/bench/orders/*.parquet' a FULL JOIN 'few/bench/orders/*.parquet' b USING (id) WHERE $unequal false" >join.sql
duckdb -csv -f join.sql
measure "duckdb -f join.sql" "rowproof diff snapshot few --threads 2" "rowproof diff snapshot few.parquet --threads 2" "rowproof diff snapshot all --threads 2 --memory 64MiB"
