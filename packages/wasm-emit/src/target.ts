import { compileModule } from './module.js';
import { LANES, type Program } from './record.js';

/** A compiled program's entry function, bound to one memory. */
export type Entry = (...parameters: number[]) => void;

/** An instruction set that a recorded program can be compiled for. `Code` must survive `postMessage`. */
export interface Target<Code = unknown> {
  readonly name: string;
  /** The lanes of its widest vector. */
  readonly lanes: number;
  /** The number of vector registers available. */
  readonly registers: number;
  compile(program: Program): Code;
  /** Binds code to a shared memory. Workers get it as source text, so it must be self-contained. */
  link(this: void, code: Code, memory: WebAssembly.Memory): Entry;
  /** No thread may run the code afterwards. */
  release?(code: Code): void;
  /** Hints that the first `bytes` of `buffer` will be filled in order, and should get huge pages. */
  preferLargePages?(buffer: ArrayBufferLike, bytes: number): void;
}

/** WebAssembly SIMD, which runs everywhere. */
export const wasmTarget: Target<WebAssembly.Module> = {
  name: 'wasm',
  lanes: LANES,
  // V8 sets some of the 16 aside.
  registers: 12,
  compile: (program) => compileModule(program),
  link: (module, memory) => new WebAssembly.Instance(module, { env: { memory } }).exports.run as Entry,
};
