// Usage: CASE COUNT, in a folder with the topology.
import { connect } from 'lakeweir';
import { writeAt } from './writes.js';

const [job, count] = [process.argv[2], Number(process.argv[3])];
const client = await connect();

function* writes() {
  for (let index = 0; index < count; index++) yield writeAt(index);
}

if (job === 'consume') {
  let strokes = 0n;
  for await (const tuple of client.tuples('every', { group: 'bench', drain: true })) {
    strokes += tuple.strokes ?? 0n;
  }
  console.log(String(strokes));
} else {
  const writer = await client.writer('press');
  if (job === 'write-all') await writer.writeAll(writes());
  for (const write of job === 'write-all' ? [] : writes()) {
    const stored = writer.write(write);
    await (job === 'write-and-wait' ? stored : writer.room());
  }
}
await client.close();
