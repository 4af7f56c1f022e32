export { type SimdOptions, register } from './register.js';
export { usableCores } from './run/cores.js';
