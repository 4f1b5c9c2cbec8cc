#!/usr/bin/env node
import { enableCompileCache } from 'node:module';
import { fileURLToPath } from 'node:url';

// Not in the shared temporary folder, where another user could plant code. Node does without it if it can't write here.
enableCompileCache(fileURLToPath(new URL('../.cache', import.meta.url)));
// Enough for each of DuckDB's threads to write a slice of a large file. Node reads it at the pool's first use.
process.env.UV_THREADPOOL_SIZE ??= '12';
void import('./start.js');
