import type { Random, WorldPoint } from '@tomokit/volume';
import { shuffle } from '@tomokit/volume/internal';
import { checkWholeNumbers } from './checks.js';

/** The patch centres of one scan. */
export interface CaseCentres {
  readonly positive: readonly WorldPoint[];
  readonly negative: readonly WorldPoint[];
}

/** One patch of an epoch, before its warp is drawn. */
export interface PatchDraw {
  /** A position in the list of cases. */
  readonly caseIndex: number;
  readonly centre: WorldPoint;
  readonly positive: boolean;
}

/** Every negative centre once and every positive one `positiveCopies` times (default 50), shuffled. */
export function drawEpoch(
  cases: readonly CaseCentres[],
  random: Random,
  { positiveCopies = 50 }: { positiveCopies?: number } = {},
): PatchDraw[] {
  checkWholeNumbers({ positiveCopies }, 1);
  const draws = cases.flatMap(({ positive, negative }, caseIndex) => [
    ...negative.map((centre) => ({ caseIndex, centre, positive: false })),
    ...positive.flatMap((centre) =>
      new Array<PatchDraw>(positiveCopies).fill({ caseIndex, centre, positive: true }),
    ),
  ]);
  return shuffle(random, draws);
}
