import { encodeModule } from './binary.js';
import { encodeRoutine } from './instructions.js';
import { type Program, record } from './record.js';

/** The features of the JavaScript engine that the emitted WebAssembly may rely on. */
export const engine = {
  /** Relaxed SIMD's multiply-add. */
  fusesMultiplyAdd: false,
  /** V8 joins neighbouring 128-bit operations into 256-bit ones, so twice as many sums fit its registers. */
  pairsVectors: false,
};

/** Compiles a program recorded with four lanes into a module that exports `run` and imports `env.memory`. */
export function compileModule(program: Program, { shared = true } = {}): WebAssembly.Module {
  const functions = program.map((routine) => encodeRoutine(routine, engine.fusesMultiplyAdd));
  return new WebAssembly.Module(encodeModule(functions, shared));
}

/** Compiles what `body` emits into a module whose `run` takes `parameters` int32. */
export function emitModule(
  parameters: number,
  body: () => void,
  options: { shared?: boolean } = {},
): WebAssembly.Module {
  return compileModule(record(parameters, body), options);
}
