// Emitting is done by running TypeScript: each operation on a value appends instructions to the function
// being built and keeps its result in a new local. The engine's optimiser turns locals into registers.
import { type FunctionCode, encodeModule, unsigned } from './binary.js';

/** What the emitted code may count on. */
export const engine = {
  /** Relaxed SIMD's multiply-add. */
  fusesMultiplyAdd: false,
  /** V8 joins neighbouring 128-bit operations into 256-bit ones, so twice as many sums fit its registers. */
  pairsVectors: false,
};

let functions: FunctionCode[] = [];
let current: FunctionCode;

export function instruct(...bytes: number[]): void {
  current.code.push(...bytes);
}

export const getLocal = (local: number): number[] => [0x20, ...unsigned(local)];
export const setLocal = (local: number): number[] => [0x21, ...unsigned(local)];

/** Runs instructions that leave one value, and returns the new local that holds it. */
export function compute(type: number, ...bytes: number[]): number {
  const local = current.parameters + current.localTypes.push(type) - 1;
  instruct(...bytes, ...setLocal(local));
  return local;
}

/** Adds a function to the module and returns its index. */
export function emitFunction(parameters: number, body: () => void): number {
  const caller = current;
  current = { parameters, localTypes: [], code: [] };
  const index = functions.push(current) - 1;
  body();
  current = caller;
  return index;
}

/** Compiles what `body` emits into a module whose `run` takes `parameters` int32. It imports `env.memory`. */
export function emitModule(parameters: number, body: () => void, { shared = true } = {}): WebAssembly.Module {
  functions = [];
  emitFunction(parameters, body);
  return new WebAssembly.Module(encodeModule(functions, shared));
}
