// Stands between a test run and a server, and ends the server when the run ends, even by SIGKILL.
// Plain JavaScript: Node runs it as it is.
import { spawn } from 'node:child_process';
import { rmSync } from 'node:fs';

const { command, args, folder, user, stopSignal } = JSON.parse(process.argv[2]);
const server = spawn(command, args, {
  cwd: folder,
  stdio: ['ignore', 'inherit', 'inherit'],
  ...user,
});

process.on('message', (signal) => server.kill(signal));
process.on('disconnect', () => server.kill(stopSignal));
if (!process.connected) server.kill(stopSignal);

server.on('error', (error) => {
  console.error(error.code === 'ENOENT' ? `${command} is not installed.` : error.message);
  process.exit(1);
});
server.on('exit', () => {
  if (!process.connected) rmSync(folder, { recursive: true, force: true });
  process.exit(0);
});
