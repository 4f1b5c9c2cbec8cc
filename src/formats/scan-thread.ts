// The thread that scans one stretch of a large file.
import { parentPort, workerData } from 'node:worker_threads';
import { scanStretch } from './stretch-scan.js';

void scanStretch(workerData).then((reached) => parentPort!.postMessage(reached));
