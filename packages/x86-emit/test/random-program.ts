import { Int, Vec, call, loop, vectorsOf, when, withLanes } from '@tomokit/wasm-emit';

export const [INPUT, OUTPUT, ROW_BYTES, ROWS] = [1024, 16384, 512, 24];

const edgeInts = [0, 1, -1, 2, 3, 7, 12, 64, 1000, 2 ** 31 - 1, -(2 ** 31), -7];
export const edgeFloats = [
  0,
  -0,
  1,
  -1,
  0.5,
  2.5,
  -3.5,
  1e-40,
  2 ** 31,
  -(2 ** 31),
  3e9,
  Infinity,
  -Infinity,
  NaN,
];

/**
 * Emits a program whose results do not depend on the width of vectors. `choices` are whole numbers that decide it.
 * Values stay in use to its end, so that there are more of them than registers.
 */
export function emitRandomProgram(choices, floats) {
  for (const vector of withLanes(floats, () => vectorsOf(floats)))
    withLanes(floats, () => emitVector(choices, vector));
}

function emitVector(choices, { offset, lanes }) {
  let next = 0;
  const draw = (count) => (choices[next % choices.length] + Math.floor(next++ / choices.length)) % count;
  const pick = (list) => list[draw(list.length)];
  const small = (value) => Vec.of(-99).atLeast(value).atMost(99).round();

  function emitBlock(ints, vectors, depth, length) {
    const [int, vec] = [() => pick(ints), () => pick(vectors)];
    const intLike = () => (draw(3) ? int() : pick(edgeInts));
    const vecLike = () => (draw(4) ? vec() : pick(edgeFloats));
    const divisor = () => (draw(2) ? pick(edgeInts.slice(1)) : int().and(-2).add(1));
    const row = () => int().rem(ROWS).mul(ROW_BYTES).add(INPUT);
    const mask = () => vec()[pick(['equals', 'below', 'above'])](vecLike());
    const inner = () => emitBlock([...ints], [...vectors], depth + 1, 6);
    const actions = [
      () =>
        ints.push(int()[pick(['add', 'sub', 'mul', 'and', 'equals', 'below', 'within', 'min'])](intLike())),
      () => ints.push(int()[pick(['div', 'rem'])](divisor())),
      () => ints.push(int().and(1).choose(intLike(), intLike())),
      () => ints.push(Int.of(intLike()), Int.load(row(), 4 * draw(9))),
      () => ints.push(withLanes(4, () => Vec.load(row()).toInt().intLane(draw(4)))),
      () => (int().prefetch(64), int().set(intLike())),
      () =>
        vectors.push(vec()[pick(['add', 'sub', 'mul', 'div', 'min', 'max', 'atMost', 'atLeast'])](vecLike())),
      () => vectors.push(vec()[pick(['abs', 'neg', 'sqrt', 'floor', 'round'])]()),
      // Small whole numbers, whose products need no rounding, fused or not.
      () => vectors.push(small(vec()).mulAdd(draw(2) ? small(vec()) : 3, small(vec()))),
      () => vectors.push(mask().choose(vecLike(), vecLike()), vec()[pick(['and', 'andNot'])](mask())),
      () => vectors.push(vec().toInt()[pick(['intAdd', 'intSub', 'intMul'])](vec().toInt()).intToFloat()),
      () => vectors.push(vec().toInt()[pick(['intShiftLeft', 'intShiftRight'])](draw(32)).intToFloat()),
      () =>
        vectors.push(Vec.of(vecLike()), Vec.ofInt(int()), Vec.load(row(), offset), Vec.loadSplat(row(), 8)),
      () => vectors.push(withLanes(4, () => Vec.load(row())).spread(draw(4))),
      () => {
        const start = row().add(2 * offset);
        vectors.push(Vec.gather((lane) => start.add(8 * lane), 4, lanes));
      },
      () => vec().set(vecLike()),
      () => depth < 3 && when(draw(2) ? int().and(1) : int().below(intLike()), inner),
      () =>
        depth < 3 &&
        loop(draw(2) ? int().and(3) : draw(4), (i) =>
          emitBlock([...ints, Int.of(i)], [...vectors], depth + 1, 6),
        ),
      () =>
        depth < 3 &&
        call({ a: int(), b: intLike(), to: OUTPUT + ROW_BYTES * draw(ROWS) }, ({ a, b, to }) => {
          const own = [Vec.ofInt(a), Vec.load(INPUT, offset)];
          emitBlock([a, b], own, depth + 1, 6);
          own.at(-1).store(to, offset, lanes);
        }),
    ];
    for (let i = 0; i < length; i++) pick(actions)();
  }

  const [ints, vectors] = [[Int.of(new Int(0)), Int.of(new Int(1))], [Vec.load(INPUT, offset)]];
  emitBlock(ints, vectors, 0, choices.length);
  [
    ...vectors,
    ...ints.flatMap((value) => [Vec.ofInt(value.and(0xffff)), Vec.ofInt(value.div(0x10000))]),
  ].forEach((value, i) => {
    const stride = 4 + 4 * draw(2);
    value.store(Int.of(OUTPUT + (ROWS + i) * ROW_BYTES), (offset * stride) / 4, lanes, stride);
  });
}
