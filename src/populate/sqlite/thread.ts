// The SQLite thread: it answers each call in turn.
import { parentPort } from 'node:worker_threads';
import { messageOf } from '../../diagnostics/errors.js';
import { sqliteFault } from '../../sqlite/sqlite-file.js';
import { Connection } from './connection.js';

export type Reply = { result: unknown } | { message: string; isBusy?: boolean };

let connection: Connection;

parentPort!.on('message', ([method, ...args]: [keyof Connection, ...unknown[]]) => {
  if (method === 'open') connection = new Connection();
  let reply: Reply;
  try {
    reply = { result: Reflect.apply(connection[method], connection, args) };
  } catch (error) {
    reply = { message: messageOf(error), isBusy: sqliteFault(error) === 'busy' };
  }
  parentPort!.postMessage(reply);
});
