import { Int, Vec, record, wasmTarget } from '@tomokit/wasm-emit';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { loadX86Targets } from '../src/index.js';
import { INPUT, OUTPUT, ROWS, ROW_BYTES, edgeFloats, emitRandomProgram } from './random-program.js';

const GUARD = 0x5a5a5a5a;
const memory = new WebAssembly.Memory({ initial: 8, maximum: 8, shared: true });
const [words, floats] = [new Int32Array(memory.buffer), new Float32Array(memory.buffer)];

/** All of the memory afterwards, so that a stray store shows too. NaNs may differ in their other bits. */
function run(target, emit, parameters) {
  words.fill(GUARD);
  for (let i = 0; i < (ROWS * ROW_BYTES) / 4; i++)
    floats[INPUT / 4 + i] = i % 5 ? 40 * Math.sin(i) : edgeFloats[(i / 5) % edgeFloats.length];
  const code = target.compile(record(parameters.length, emit, target.lanes));
  target.link(code, memory)(...parameters);
  target.release?.(code);
  return words.map((word, i) => (Number.isNaN(floats[i]) ? -1 : word));
}

describe.each(process.arch === 'x64' ? loadX86Targets() : [])('$name', (target) => {
  it('computes the bits that WebAssembly does in random programs, and writes nowhere else', () => {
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
        expect(ours.findIndex((word, i) => word !== theirs[i])).toBe(-1);
        expect(ours[(OUTPUT + ROWS * ROW_BYTES) / 4 + 2 * count]).toBe(GUARD);
      },
    );
    fc.assert(property, { seed: 1, numRuns: 100 * Number(process.env.TOMOKIT_FUZZ ?? 1) });
  });

  it('reads every lane of a wide vector, and rounds a multiply-add once', () => {
    const emit = () => {
      const counts = Vec.ofLanes([...Array(16).keys()]).toInt();
      for (let lane = 0; lane < target.lanes; lane++)
        Vec.ofInt(counts.intLane(lane)).store(Int.of(4 * lane), 0, 1);
      Vec.of(1 + 2 ** -12)
        .mulAdd(1 + 2 ** -12, -1)
        .store(Int.of(64));
    };
    run(target, emit, []);
    expect([...floats.subarray(0, target.lanes)]).toEqual([...Array(target.lanes).keys()]);
    expect(floats[16]).toBe(2 ** -11 + 2 ** -24);
  });

  it('reaches addresses past 2 GiB', () => {
    const large = new WebAssembly.Memory({ initial: 40_000, maximum: 40_000, shared: true });
    const emit = () => (Vec.of(7).store(new Int(0), 64, 3), Vec.of(8).store(Int.of(192), 2 ** 31, 1));
    const code = target.compile(record(1, emit, target.lanes));
    target.link(code, large)(2 ** 31 + 128);
    expect([...new Float32Array(large.buffer, 2 ** 31 + 192, 4)]).toEqual([8, 7, 7, 0]);
  });

  it.runIf(process.platform === 'linux')('has no page that is both writable and executable', async () => {
    const { address } = target.compile(record(0, () => {}));
    const maps = (await import('node:fs')).readFileSync('/proc/self/maps', 'utf8').split('\n');
    const holds = (line) =>
      line.split(/[- ]/, 2).every((bound, i) => address >= parseInt(bound, 16) === (i === 0));
    expect(maps.find(holds).split(' ')[1]).toBe('r-xp');
  });

  it('refuses a memory that could move', () => {
    const code = target.compile(record(0, () => {}));
    expect(() => target.link(code, new WebAssembly.Memory({ initial: 1 }))).toThrow('shared memory');
  });
});
