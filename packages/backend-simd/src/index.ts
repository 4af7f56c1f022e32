export { type KernelTarget, type SimdOptions, type SimdSetup, kernelTargets, register } from './register.js';
export { usableCores } from './run/cores.js';
