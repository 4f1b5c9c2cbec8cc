// `npm run docs`: rewrites the parts of the manual that are generated from their definitions.
import { writeFileSync } from 'node:fs';
import { GENERATED_PAGES, regenerated } from './docs/generated-pages.js';

for (const page of GENERATED_PAGES) writeFileSync(page.path, regenerated(page));
