import { defineConfig } from 'vitest/config';
import { SkipReporter } from './test/services/skip-reporter.js';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    globalSetup: 'test/services/global-setup.ts',
    reporters: ['default', new SkipReporter()],
    testTimeout: 60_000,
    hookTimeout: 180_000,
  },
});
