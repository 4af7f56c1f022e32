import { defineConfig } from 'vitest/config';

export default defineConfig({
  ssr: { resolve: { conditions: ['@tomokit/source', 'node'] } },
  test: {
    include: ['{packages,apps}/*/test/**/*.test.ts', 'tools/test/*.test.ts'],
    testTimeout: 120_000,
    hookTimeout: 120_000,
    maxWorkers: 2,
    tags: [{ name: 'long', description: 'Takes minutes on a slow backend, where it is skipped.' }],
  },
});
