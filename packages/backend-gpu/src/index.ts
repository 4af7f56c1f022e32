export { type GpuOptions, type RegisteredGpu, register } from './register.js';
export { type Block, type Tuning, defaultTuning } from './tuning.js';
