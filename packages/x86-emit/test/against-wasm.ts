import assert from 'node:assert/strict';
import { record, wasmTarget } from '@tomokit/wasm-emit';
import fc from 'fast-check';
import { INPUT, OUTPUT, ROWS, ROW_BYTES, edgeFloats, emitRandomProgram } from './random-program.js';

const GUARD = 0x5a5a5a5a;
const memory = new WebAssembly.Memory({ initial: 8, maximum: 8, shared: true });
const words = new Int32Array(memory.buffer);
export const floats = new Float32Array(memory.buffer);

/** All of the memory afterwards, so that a stray store shows too. NaNs may differ in their other bits. */
export function run(target, emit, parameters) {
  words.fill(GUARD);
  for (let i = 0; i < (ROWS * ROW_BYTES) / 4; i++)
    floats[INPUT / 4 + i] = i % 5 ? 40 * Math.sin(i) : edgeFloats[(i / 5) % edgeFloats.length];
  const code = target.compile(record(parameters.length, emit, target.lanes));
  target.link(code, memory)(...parameters);
  target.release?.(code);
  return words.map((word, i) => (Number.isNaN(floats[i]) ? -1 : word));
}

export function compareRandomPrograms(target) {
  const choices = fc.array(fc.noBias(fc.nat(9999)), { minLength: 20, maxLength: 120, size: 'max' });
  const property = fc.property(
    choices,
    fc.integer({ min: 1, max: 21 }),
    fc.integer(),
    fc.integer(),
    (choices, count, a, b) => {
      const [ours, theirs] = [target, wasmTarget].map((each) =>
        run(each, () => emitRandomProgram(choices, count), [a, b]),
      );
      assert.equal(
        ours.findIndex((word, i) => word !== theirs[i]),
        -1,
      );
      assert.equal(ours[(OUTPUT + ROWS * ROW_BYTES) / 4 + 2 * count], GUARD);
    },
  );
  fc.assert(property, { seed: 1, numRuns: 100 * Number(process.env.TOMOKIT_FUZZ ?? 1) });
}
