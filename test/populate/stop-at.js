// Loaded into a command with --import. At the first statement that starts with AT, the process
// sends itself SIGNAL: before the statement, or with AFTER set, once it has been answered.
import { Worker } from 'node:worker_threads';
import pg from 'pg';

const { AT, AFTER, SIGNAL } = process.env;
let hasStopped = false;

const isDue = (sql) => !hasStopped && typeof sql === 'string' && sql.startsWith(AT);

function stop() {
  hasStopped = true;
  process.kill(process.pid, SIGNAL);
}

const { query } = pg.Client.prototype;
pg.Client.prototype.query = function (statement) {
  if (!isDue(statement.text)) return query.call(this, statement);
  if (AFTER) return query.call(this, statement).finally(stop);
  stop();
  return query.call(this, statement);
};

const { postMessage } = Worker.prototype;
Worker.prototype.postMessage = function (call, moved) {
  if (isDue(call[1])) {
    if (AFTER) this.prependOnceListener('message', stop);
    else stop();
  }
  postMessage.call(this, call, moved);
};
