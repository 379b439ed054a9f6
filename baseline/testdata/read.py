"""Print, as JSON, each row that pyarrow or DuckDB reads from Parquet files.

Usage: read.py pyarrow|DUCKDB-PROGRAM FILE...

A cell is null or the hex of a plain spelling of its value, which the test can
compare with the server's. DuckDB's reading is passed on as a file of its own.
"""
import datetime
import decimal
import json
import struct
import subprocess
import sys
import tempfile

import pyarrow.parquet


def spell(value):
    if value is None:
        return None
    if isinstance(value, float):
        value = struct.pack(">d", value)
    elif isinstance(value, decimal.Decimal):
        value = format(value, "f")
    elif isinstance(value, datetime.datetime):
        value = value.isoformat(" ", "microseconds")
    return (value if isinstance(value, bytes) else str(value).encode()).hex()


def read(reader, path):
    if reader == "pyarrow":
        return pyarrow.parquet.ParquetFile(path, page_checksum_verification=True).read()
    with tempfile.NamedTemporaryFile() as copy:
        subprocess.run([reader, "-c", f"COPY (FROM '{path}') TO '{copy.name}' (FORMAT parquet)"], check=True)
        return pyarrow.parquet.ParquetFile(copy.name).read()


rows = []
for name in sys.argv[2:]:
    columns = [column.to_pylist() for column in read(sys.argv[1], name).columns]
    rows.append([[spell(value) for value in row] for row in zip(*columns)])
json.dump(rows, sys.stdout)
