import { TomokitError } from '@tomokit/volume';
import { FLOAT_BYTES, Int, type Target, engine, range, record, wasmTarget } from '@tomokit/wasm-emit';
import { multiply, panelFor } from '../programs/multiply.js';

/** Whether a target compiles a small matrix product as it is now emitted, and computes it exactly. */
function multipliesRight(target: Target): boolean {
  const [rows, depth, columns] = [16, 5, 6 * target.lanes];
  const rowStride = columns * FLOAT_BYTES;
  const memory = new WebAssembly.Memory({ initial: 1, maximum: 1, shared: true });
  const [a, b, c] = range(3).map(
    (i) => new Float32Array(memory.buffer, i * rows * rowStride, rows * columns),
  );
  a.forEach((_, i) => ([a[i], b[i]] = [i % 7, i % 11]));
  const panel = panelFor(target, columns);
  const emit = (): void =>
    multiply({
      panel,
      rows,
      columns,
      depth,
      a: { address: Int.of(a.byteOffset), rowStride, depthStride: FLOAT_BYTES },
      b: { address: Int.of(b.byteOffset), panelStride: panel.bytes, depthStride: rowStride },
      c: { address: Int.of(c.byteOffset), rowStride },
    });
  try {
    const code = target.compile(record(0, emit, target.lanes));
    target.link(code, memory)();
    target.release?.(code);
  } catch (error) {
    if (error instanceof WebAssembly.CompileError) return false;
    throw error;
  }
  const terms = range(depth);
  return c.every((value, at) => {
    const column = at % columns;
    return value === terms.reduce((sum, k) => sum + a[at - column + k] * b[k * columns + column], 0);
  });
}

function tuneV8(): void {
  const { setFlagsFromString } = process.getBuiltinModule('node:v8');
  // Flags come and go, and V8 complains of one that it doesn't know.
  const major = parseInt(process.versions.v8);
  if (major === 11) setFlagsFromString('--experimental-wasm-relaxed-simd');
  // Programs are small and hot from their first call, so the quick compiler only delays them.
  if (major >= 11 && major <= 13) setFlagsFromString('--no-liftoff');
  if (major === 13 && process.arch === 'x64') {
    setFlagsFromString('--experimental-wasm-revectorize');
    engine.pairsVectors = true;
    engine.pairsVectors = multipliesRight(wasmTarget);
    if (!engine.pairsVectors) setFlagsFromString('--no-experimental-wasm-revectorize');
  }
}

/** Finds out what WebAssembly may use, after turning on V8's faster features if `tune` is set. */
function prepareWasm(tune: boolean): Target {
  if (tune && globalThis.process?.versions?.v8) tuneV8();
  engine.fusesMultiplyAdd = true;
  engine.fusesMultiplyAdd = multipliesRight(wasmTarget);
  return wasmTarget;
}

let x86Targets: Target[] | undefined;

async function prepareX86(name: string): Promise<Target> {
  if (!globalThis.process?.getBuiltinModule) throw new Error('machine code needs Node');
  x86Targets ??= (await import('@tomokit/x86-emit')).loadX86Targets();
  const target = x86Targets.find((target) => name === 'auto' || target.name === name);
  if (!target) throw new Error('the processor lacks its instructions');
  if (!multipliesRight(target)) throw new Error('machine code failed its self-check');
  return target;
}

export async function chooseTarget(
  name: string,
  tuneEngine: boolean,
): Promise<{ target: Target; whyNoMachineCode?: string }> {
  if (name === 'wasm') return { target: prepareWasm(tuneEngine) };
  try {
    return { target: await prepareX86(name) };
  } catch (cause) {
    const [reason] = (cause as Error).message.split('\n');
    if (name === 'auto') return { target: prepareWasm(tuneEngine), whyNoMachineCode: reason };
    throw new TomokitError('backend', `${name} kernels cannot run here (${reason}); try auto`, { cause });
  }
}
