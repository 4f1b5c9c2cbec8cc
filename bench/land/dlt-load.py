"""Loads a CSV file into a folder with dlt, by its Arrow path, which skips normalising rows."""
import os
import sys

csv_path, folder, reader, table_format = sys.argv[1:]
os.environ.update(
    RUNTIME__DLTHUB_TELEMETRY="false",
    DLT_DATA_DIR=os.path.join(folder, "work"),
    DATA_WRITER__BUFFER_MAX_ITEMS="500000",
    LOAD__DELETE_COMPLETED_JOBS="true",
)

import dlt
import pyarrow as pa

TYPES = {
    "order_id": (pa.string(), "VARCHAR"),
    "customer": (pa.int32(), "INTEGER"),
    "product": (pa.string(), "VARCHAR"),
    "quantity": (pa.int32(), "INTEGER"),
    "amount": (pa.decimal128(12, 2), "DECIMAL(12,2)"),
    "placed": (pa.date32(), "DATE"),
    "updated": (pa.timestamp("us"), "TIMESTAMP"),
    "status": (pa.string(), "VARCHAR"),
}


def with_pyarrow():
    from pyarrow import csv

    types = csv.ConvertOptions(column_types={name: each[0] for name, each in TYPES.items()})
    yield csv.read_csv(csv_path, convert_options=types)


def with_duckdb():
    import duckdb

    types = {name: each[1] for name, each in TYPES.items()}
    rows = duckdb.read_csv(csv_path, header=True, auto_detect=False, columns=types)
    yield from rows.to_arrow_reader(500_000)


rows = dlt.resource({"pyarrow": with_pyarrow, "duckdb": with_duckdb}[reader], name="orders")
pipeline = dlt.pipeline("land", destination=dlt.destinations.filesystem(folder), dataset_name="lake")
pipeline.run(
    rows,
    write_disposition="replace",
    loader_file_format="parquet",
    table_format="delta" if table_format == "delta" else None,
)
