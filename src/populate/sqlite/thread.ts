// The SQLite thread: it answers each call in turn.
import { parentPort } from 'node:worker_threads';
import { codeOf, messageOf } from '../../diagnostics/errors.js';
import { Connection } from './connection.js';

export type Reply = { result: unknown } | { message: string; code: string | undefined };

let connection: Connection;

parentPort!.on('message', ([method, ...args]: [keyof Connection, ...unknown[]]) => {
  if (method === 'open') connection = new Connection();
  let reply: Reply;
  try {
    reply = { result: Reflect.apply(connection[method], connection, args) };
  } catch (error) {
    reply = { message: messageOf(error), code: codeOf(error) };
  }
  parentPort!.postMessage(reply);
});
