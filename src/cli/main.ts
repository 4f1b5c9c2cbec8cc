#!/usr/bin/env node
import { enableCompileCache } from 'node:module';
import { fileURLToPath } from 'node:url';

// Not in the shared temporary folder, where another user could plant code. Node does without it if it can't write here.
enableCompileCache(fileURLToPath(new URL('../.cache', import.meta.url)));
void import('./start.js');
