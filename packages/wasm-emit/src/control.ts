import { Int, type IntLike, intOperand } from './int.js';
import { perform, recordRoutine, vectorLanes } from './record.js';
import { FLOAT_BYTES } from './vec.js';

/** The numbers from 0 to `count` − 1. A TypeScript loop over them is unrolled in the emitted code. */
export const range = (count: number): number[] => Array.from({ length: count }, (_, i) => i);

/** Emits `body`, to run only if `condition` is not 0. */
export function when(condition: Int, body: () => void): void {
  perform('if', [condition.local]);
  body();
  perform('end', []);
}

/** Runs `body` at least once, and again while the condition that it returns holds. */
export function repeat(body: () => Int): void {
  perform('repeat', []);
  perform('while', [body().local]);
}

/** Emits a loop whose index runs from 0 up to, but not including, `end`. */
export function loop(end: IntLike, body: (index: Int) => void, step = 1): void {
  const index = Int.of(0);
  const run = (): void =>
    repeat(() => {
      body(index);
      index.set(index.add(step));
      return index.below(end);
    });
  if (typeof end !== 'number') when(index.below(end), run);
  else if (end > step) run();
  else if (end > 0) body(index);
}

/** The vectors that hold `floats` values: each one's byte offset, and how many of its lanes count. */
export function vectorsOf(floats: number): { offset: number; lanes: number }[] {
  const lanes = vectorLanes();
  return range(Math.ceil(floats / lanes)).map((i) => ({
    offset: i * lanes * FLOAT_BYTES,
    lanes: Math.min(lanes, floats - i * lanes),
  }));
}

/**
 * Emits `body` as a function of its own and calls it. It may use no outer value but `values`. Engines
 * optimise a hot function between calls and never during one, so inner loops belong in such a function.
 */
export function call<Values extends { [Name in keyof Values]: IntLike | undefined }>(
  values: Values,
  body: (values: { [Name in keyof Values]: Int }) => void,
): void {
  const given = Object.entries<IntLike | undefined>(values).filter(([, value]) => value !== undefined);
  const parameters = Object.fromEntries(given.map(([name], i) => [name, new Int(i)]));
  const index = recordRoutine(given.length, () => body(parameters as Parameters<typeof body>[0]));
  perform(
    'call',
    given.map(([, value]) => intOperand(value!)),
    0,
    index,
  );
}
