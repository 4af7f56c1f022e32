export type { KernelTarget } from '@tomokit/backend-simd';
export type { Work } from './auto.js';
export { measureSpeed } from './probe.js';
export {
  type ActiveBackend,
  type BackendName,
  type BackendOptions,
  backendNames,
  useBackend,
} from './use-backend.js';
