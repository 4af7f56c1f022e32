export { type SimdOptions, register } from './register.js';
