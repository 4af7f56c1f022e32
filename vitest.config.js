import { defineConfig } from 'vitest/config';
import { leakPlugin } from './tools/testing/leak-plugin.js';

// With a backend named, every test is also checked for leaked tensors.
const checksLeaks = Boolean(process.env.TOMOKIT_BACKEND);

export default defineConfig({
  plugins: checksLeaks ? [leakPlugin] : [],
  ssr: { resolve: { conditions: ['@tomokit/source', 'node'] } },
  test: {
    include: ['{packages,apps}/*/test/**/*.test.ts', 'tools/test/*.test.ts'],
    setupFiles: [
      ...(checksLeaks ? ['tools/testing/leak-check.ts'] : []),
      ...(process.env.TOMOKIT_KERNELS ? ['tools/testing/only-kernels.ts'] : []),
    ],
    testTimeout: 120_000,
    hookTimeout: 120_000,
    maxWorkers: 2,
    tags: [{ name: 'long', description: 'Takes minutes on a slow backend, where it is skipped.' }],
  },
});
