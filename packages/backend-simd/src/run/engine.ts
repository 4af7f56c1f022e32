import { FLOAT_BYTES, Int, emitModule, engine, range } from '@tomokit/wasm-emit';
import { PANEL_BYTES, PANEL_COLUMNS, multiply } from '../programs/multiply.js';

/** Whether the engine compiles a small matrix product as it is now emitted, and computes it exactly. */
function multipliesRight(): boolean {
  const side = 3 * PANEL_COLUMNS;
  const rowStride = side * FLOAT_BYTES;
  const memory = new WebAssembly.Memory({ initial: 1, maximum: 1, shared: true });
  const [a, b, c] = range(3).map((i) => new Float32Array(memory.buffer, i * side * rowStride, side * side));
  a.set(range(a.length).map((i) => i % 7));
  b.set(range(b.length).map((i) => i % 11));
  const emit = (): void =>
    multiply({
      rows: side,
      columns: side,
      depth: side,
      a: { address: Int.of(a.byteOffset), rowStride, depthStride: FLOAT_BYTES },
      b: { address: Int.of(b.byteOffset), panelStride: PANEL_BYTES, depthStride: rowStride },
      c: { address: Int.of(c.byteOffset), rowStride },
    });
  try {
    (new WebAssembly.Instance(emitModule(0, emit), { env: { memory } }).exports.run as () => void)();
  } catch (error) {
    if (error instanceof WebAssembly.CompileError) return false;
    throw error;
  }
  return c.every((value, at) => {
    const column = at % side;
    return value === range(side).reduce((sum, k) => sum + a[at - column + k] * b[k * side + column], 0);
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
    engine.pairsVectors = multipliesRight();
    if (!engine.pairsVectors) setFlagsFromString('--no-experimental-wasm-revectorize');
  }
}

/** Finds out what the emitted code may use, after turning on V8's faster features if `tune` is set. */
export function prepareEngine(tune: boolean): void {
  if (tune && globalThis.process?.versions?.v8) tuneV8();
  engine.fusesMultiplyAdd = true;
  engine.fusesMultiplyAdd = multipliesRight();
}
