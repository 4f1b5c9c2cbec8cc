"""Prints, as JSON, what delta-rs reads from a table at each of the given versions."""
import json
import os
import sys

from deltalake import DeltaTable

folder, *versions = sys.argv[1:]
found = []
for version in versions:
    table = DeltaTable(folder, version=int(version))
    rows = sorted(table.to_pyarrow_table().to_pylist(), key=lambda row: row["_seq"])
    found.append({"rows": rows, "offset": table.transaction_version("input/0")})
print(json.dumps(found, default=str), flush=True)
# Arrow's threads can abort the interpreter as it shuts down.
os._exit(0)
