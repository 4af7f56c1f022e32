import fc from 'fast-check';
import { expect, it } from 'vitest';
import { Int, Vec, call, emitModule, loop, when } from '../src/index.js';

function run(emit, values, parameter, shared = false) {
  const memory = new WebAssembly.Memory({ initial: 1, maximum: 1, shared });
  const floats = new Float32Array(memory.buffer);
  floats.set(values);
  const module = emitModule(1, () => emit(new Int(0)), { shared });
  new WebAssembly.Instance(module, { env: { memory } }).exports.run(parameter);
  return [...floats.subarray(0, values.length)];
}

it('encodes any constant', () => {
  const property = fc.property(fc.integer(), (n) => {
    expect(run(() => Vec.ofInt(Int.of(n)).store(Int.of(0)), [0], 0)).toEqual([Math.fround(n)]);
  });
  fc.assert(property, { seed: 1 });
});

it.each([true, false])('loops, branches and calls, with shared memory %s', (shared) => {
  const doubleOdd = (count) =>
    loop(count, (i) =>
      when(i.and(1), () => call({ at: i.mul(4) }, ({ at }) => Vec.load(at).mul(2).store(at, 0, 1))),
    );
  expect(run(doubleOdd, [1, 2, 3, 4, 5, 6], 5, shared)).toEqual([1, 4, 3, 8, 5, 6]);
  expect(run(doubleOdd, [1, 2], 0, shared)).toEqual([1, 2]);
});

it('gathers and scatters lanes', () => {
  const turn = (zero) =>
    Vec.gather(
      [12, 8, 4, 0].map((address) => zero.add(address)),
      4,
    ).store(zero, 0, 3, 8);
  expect(run(turn, [0, 1, 2, 3, 4, 5, 6], 0)).toEqual([4, 1, 3, 3, 2, 5, 6]);
});
