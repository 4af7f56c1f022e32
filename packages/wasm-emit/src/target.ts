import { compileModule } from './module.js';
import { LANES, type Program } from './record.js';

/** A compiled program's entry, on one memory. */
export type Entry = (...parameters: number[]) => void;

/** What a record can be compiled for. `Code` survives `postMessage`. */
export interface Target<Code = unknown> {
  readonly name: string;
  /** Of its widest vector. */
  readonly lanes: number;
  /** How many vectors it can keep out of memory. */
  readonly registers: number;
  compile(program: Program): Code;
  /** It reaches threads as text, so it may refer to nothing outside itself. The memory must be shared. */
  link(this: void, code: Code, memory: WebAssembly.Memory): Entry;
  /** No thread may run the code afterwards. */
  release?(code: Code): void;
  /** Says that so many bytes will be filled from their start, and are worth large pages. */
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
