"""Copies a workbook's first sheet to Parquet with calamine, which is written in Rust."""
import sys

import fastexcel
import pyarrow.parquet

workbook, parquet = sys.argv[1:]
rows = fastexcel.read_excel(workbook).load_sheet(0, eager=True)
pyarrow.parquet.write_table(pyarrow.Table.from_batches([rows]), parquet)
