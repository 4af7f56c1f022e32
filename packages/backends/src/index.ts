export { measureSpeed } from './probe.js';
export {
  type ActiveBackend,
  type BackendName,
  type BackendOptions,
  backendNames,
  useBackend,
} from './use-backend.js';
