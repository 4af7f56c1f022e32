import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    globalSetup: 'set-up.js',
    testTimeout: 900_000,
    hookTimeout: 900_000,
    maxWorkers: 2,
    maxConcurrency: 2,
  },
});
