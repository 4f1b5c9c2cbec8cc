// The thread that hashes one large file.
import { parentPort, workerData } from 'node:worker_threads';
import { digestHere } from './file-digest.js';

void digestHere(workerData).then((digest) => parentPort!.postMessage(digest));
