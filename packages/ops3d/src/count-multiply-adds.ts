import { wrongArgument } from '@tomokit/volume/internal';

let total = 0;

export function tally(multiplyAdds: number): void {
  total += multiplyAdds;
}

/** For a fused operation, whose portable form would count its parts again. */
export function tallied<Result>(operation: () => Result, countOf: (result: Result) => number): Result {
  const before = total;
  const result = operation();
  total = before + countOf(result);
  return result;
}

/**
 * Runs `work`, and gives the multiply-adds of this package's forward convolutions and linear layers meanwhile,
 * counted as if each were computed plainly.
 */
export async function countMultiplyAdds(work: () => unknown): Promise<number> {
  if (typeof work !== 'function') throw wrongArgument(work, 'the work', 'a function');
  const before = total;
  await work();
  return total - before;
}
