import type { Entry, Target } from '@tomokit/wasm-emit';
import { encodeX86, instructionSets } from './encode.js';
import { type Koffi, openPages } from './pages.js';
import { encodeQuery, supportedSets } from './processor.js';

/** Machine code that has been copied to executable memory. */
export interface Mapped {
  readonly address: number;
  readonly length: number;
  readonly entry: number;
  /** The file from which another thread loads koffi. */
  readonly koffi: string;
}

const LARGE_PAGE_BYTES = 2 ** 21;

// A shared memory never moves, and the engine reserves all that 32 bits can address.
function link({ address, entry, koffi: file }: Mapped, memory: WebAssembly.Memory): Entry {
  if (!(memory.buffer instanceof SharedArrayBuffer))
    throw new TypeError('machine code needs a shared memory');
  // Workers get this function as text, so what it keeps hangs on the memory.
  const kept = memory as { bridge?: { koffi: Koffi; prototype: object } };
  if (!kept.bridge) {
    const koffi = process.getBuiltinModule('node:module').createRequire(file)(file) as Koffi;
    // koffi sets up a thread's stack for calls only when it loads a library.
    koffi.load(process.platform === 'win32' ? 'kernel32.dll' : null);
    kept.bridge = { koffi, prototype: koffi.proto('void', ['uintptr_t', 'int', 'int', 'int']) };
  }
  const { koffi, prototype } = kept.bridge;
  const [run, base] = [
    koffi.decode(BigInt(address + entry), prototype),
    Number(koffi.address(new Uint8Array(memory.buffer, 0, 1))),
  ];
  // The entry keeps a reference to the memory, so that the memory is not garbage-collected before it.
  return Object.assign((a = 0, b = 0, c = 0) => run(base, a, b, c), { memory });
}

/** The targets that this machine runs, widest first. If there is none, it throws an error that says why. */
export function loadX86Targets(): Target<Mapped>[] {
  if (!globalThis.process?.getBuiltinModule) throw new Error('machine code needs Node');
  if (process.arch !== 'x64') throw new Error(`this is ${process.arch}, not x86-64`);
  const require = process.getBuiltinModule('node:module').createRequire(import.meta.url);
  // Loads koffi's binary package directly: `koffi` itself has an install script that may run a compiler.
  const name = `@koromix/koffi-${process.platform}-x64`;
  let file: string;
  try {
    file = require.resolve(name);
  } catch (cause) {
    throw new Error(`the optional package ${name} is not installed`, { cause });
  }
  const koffi = require(file) as Koffi;
  const pages = openPages(koffi);
  const convention = process.platform === 'win32' ? 'windows' : 'systemV';

  const prototype = koffi.proto('void', ['void *', 'int', 'int']);
  const sets = supportedSets((instruction, leaf) => {
    const [bytes, answer] = [encodeQuery(instruction, convention), new Int32Array(4)];
    const address = pages.map(bytes);
    koffi.decode(BigInt(address), prototype)(answer, leaf, 0);
    pages.unmap(address, bytes.length);
    return answer;
  });
  if (sets.length === 0) throw new Error('the processor lacks AVX2');
  return sets.map((name) => ({
    name,
    ...instructionSets[name],
    compile(program) {
      const { bytes, entry } = encodeX86(program, name, convention);
      return { address: pages.map(bytes), length: bytes.length, entry, koffi: file };
    },
    link,
    release: ({ address, length }) => pages.unmap(address, length),
    preferLargePages(buffer, bytes) {
      // Skip the first huge page: a small job uses no more than that, and zeroing it would slow the job.
      const address = Number(koffi.address(new Uint8Array(buffer, 0, 1)));
      const [start, end] = [address + 2 * LARGE_PAGE_BYTES, address + bytes].map(
        (at) => at - (at % LARGE_PAGE_BYTES),
      );
      if (end > start) pages.preferLarge?.(start, end - start);
    },
  }));
}
