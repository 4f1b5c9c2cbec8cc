// Loaded into a command with --import. FAULT is "kill N" or "full N": at the Nth change to a file
// the process is killed, or the disk is full from then on. "write NAME" appends to a file just
// before it is claimed, and "replace NAME" puts a new file in its place just after.
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { basename } from 'node:path';

const [fault, argument] = process.env.FAULT.split(' ');
const NEEDS_SPACE = ['copyFile', 'link', 'rename', 'writeFile'];
let changes = 0;

for (const name of [...NEEDS_SPACE, 'rm', 'rmdir']) {
  const real = fs.promises[name];
  fs.promises[name] = async (...args) => {
    const isChange = name === 'rm' ? fs.existsSync(args[0]) : true;
    if (isChange && (fault === 'kill' || NEEDS_SPACE.includes(name))) changes++;
    const isDue = changes >= Number(argument);
    if (fault === 'kill' && isDue) process.kill(process.pid, 'SIGKILL');
    if (fault === 'full' && isDue && NEEDS_SPACE.includes(name)) {
      const error = new Error(`ENOSPC: no space left on device, ${name}`);
      throw Object.assign(error, { code: 'ENOSPC', syscall: name });
    }
    const isClaim =
      name === 'rename' && args[1].includes('.claimed') && basename(args[0]) === argument;
    if (isClaim && fault === 'write') fs.appendFileSync(args[0], 'LATE,9\n');
    const result = await real(...args);
    if (isClaim && fault === 'replace') fs.writeFileSync(args[0], 'sku,qty\nNEW,9\n');
    return result;
  };
}
syncBuiltinESMExports();
