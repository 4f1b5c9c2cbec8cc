// DuckDB's typed COPY from CSV to Parquet, with no check, digest or flush.
import { DuckDBInstance } from '@duckdb/node-api';

const [csv, parquet] = process.argv.slice(2).map((path) => `'${path.replaceAll("'", "''")}'`);
const connection = await (await DuckDBInstance.create()).connect();
await connection.run(`
  COPY (FROM read_csv(${csv}, auto_detect = false, header = true, columns = {
    order_id: 'VARCHAR', customer: 'INTEGER', product: 'VARCHAR', quantity: 'INTEGER',
    amount: 'DECIMAL(12,2)', placed: 'DATE', updated: 'TIMESTAMP', status: 'VARCHAR'}))
  TO ${parquet} (FORMAT parquet)`);
