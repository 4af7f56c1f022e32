import type { StridedEngine } from '@tomokit/ops3d/kernels';
import type { Vec } from '@tomokit/wasm-emit';
import { mapViews, reduceRuns } from '../programs/elementwise.js';
import { onVectors } from '../programs/on-vectors.js';
import { emptyTensor } from '../run/backend.js';

export const BACKEND_NAME = 'simd';

export const engine: StridedEngine<Vec> = {
  backendName: BACKEND_NAME,
  math: onVectors,
  mapsInPlace: true,
  emptyTensor,
  mapViews,
  reduceRuns,
};
