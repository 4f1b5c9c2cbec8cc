"""Loads a Parquet file with dlt: load_with_dlt.py PARQUET DATABASE_URL WORK_FOLDER [FILE_FORMAT]

Arrow batches skip dlt's row-by-row normalizer, an append needs no staging table, and several load
files let it use every core. The key gets a unique index, as on the other sides.
"""

import os
import sys

parquet, url, folder, *chosen = sys.argv[1:]
is_sqlite = url.startswith("sqlite:")
os.environ["RUNTIME__DLTHUB_TELEMETRY"] = "false"
os.environ["DLT_DATA_DIR"] = folder
os.environ["DATA_WRITER__DISABLE_COMPRESSION"] = "true"
os.environ["DATA_WRITER__BUFFER_MAX_ITEMS"] = "100000"
os.environ["DATA_WRITER__FILE_MAX_ITEMS"] = "500000"
os.environ["LOAD__WORKERS"] = "1" if is_sqlite else str(os.cpu_count())

import dlt
import pyarrow.parquet


@dlt.resource(write_disposition="append", columns={"order_id": {"unique": True}})
def orders():
    yield from pyarrow.parquet.ParquetFile(parquet).iter_batches(batch_size=100_000)


if is_sqlite:
    path = url.removeprefix("sqlite:")
    destination = dlt.destinations.sqlalchemy(f"sqlite:///{path}", create_unique_indexes=True)
else:
    destination = dlt.destinations.postgres(url.replace("postgres:", "postgresql:", 1))

pipeline = dlt.pipeline("bench", destination=destination, dataset_name="main" if is_sqlite else "public")
pipeline.run(orders, loader_file_format=chosen[0] if chosen else "parquet")
