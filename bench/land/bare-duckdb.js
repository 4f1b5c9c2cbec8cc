// Runs the one statement that it is given, on a DuckDB at its defaults.
import { DuckDBInstance } from '@duckdb/node-api';

const connection = await (await DuckDBInstance.create()).connect();
await connection.run(process.argv[2]);
