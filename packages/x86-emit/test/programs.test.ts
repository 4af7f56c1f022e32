import { Int, Vec, record } from '@tomokit/wasm-emit';
import { describe, expect, it } from 'vitest';
import { loadX86Targets } from '../src/index.js';
import { compareRandomPrograms, floats, run } from './against-wasm.js';
import { checkKeptRegisters } from './kept-registers.js';

describe.each(process.arch === 'x64' ? loadX86Targets() : [])('$name', (target) => {
  it('computes the bits that WebAssembly does in random programs, and writes nowhere else', () => {
    compareRandomPrograms(target);
  });

  it('leaves its caller the registers that each calling convention keeps', () => {
    checkKeptRegisters(target);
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
