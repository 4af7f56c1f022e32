import { wrongArgument } from '@tomokit/volume/internal';

let total = 0;

export function tally(multiplyAdds: number): void {
  total += multiplyAdds;
}

/** Counts a fused operation as `countOf(result)`, in place of whatever its inner operations counted. */
export function tallied<Result>(operation: () => Result, countOf: (result: Result) => number): Result {
  const before = total;
  const result = operation();
  total = before + countOf(result);
  return result;
}

/**
 * Runs `work`, and returns the multiply-adds of the forward convolutions and linear layers that this package
 * ran meanwhile. Each is counted as for the direct method, whichever the backend used.
 */
export async function countMultiplyAdds(work: () => unknown): Promise<number> {
  if (typeof work !== 'function') throw wrongArgument(work, 'the work', 'a function');
  const before = total;
  await work();
  return total - before;
}
