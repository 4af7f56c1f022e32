import { type BackendName, useBackend } from '@tomokit/backends';

const named = process.env.TOMOKIT_BACKEND as BackendName | undefined;

/** For a suite that runs once a backend: the one that TOMOKIT_BACKEND names, else all that npm installs. */
export const testBackends: BackendName[] = named ? [named] : ['simd', 'wasm', 'cpu'];

/** Activates the backend that TOMOKIT_BACKEND names, else simd. */
export const useTestBackend = ({ threads = 1 } = {}) => useBackend(testBackends[0], { threads });

/** Each of those backends with simd, in both orders. With simd itself named, its partner is wasm. */
export const testBackendPairs = (named === 'simd' ? ['wasm' as const] : testBackends)
  .filter((name) => name !== 'simd')
  .flatMap((name): BackendName[][] => [
    [name, 'simd'],
    ['simd', name],
  ]);
