import { checkNumbers } from '@tomokit/ops3d/internal';
import type { Random, WorldPoint } from '@tomokit/volume';
import { checkList, checkOptions, checkRandom, shuffle } from '@tomokit/volume/internal';
import { checkPoints } from './checks.js';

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

/** Draws a shuffled epoch: each negative centre once, each positive `positiveCopies` times (default 50). */
export function drawEpoch(
  cases: readonly CaseCentres[],
  random: Random,
  options: { positiveCopies?: number } = {},
): PatchDraw[] {
  checkList(cases, 'the cases');
  for (const centres of cases)
    for (const kind of ['positive', 'negative'] as const)
      checkPoints(centres?.[kind], `a case's \`${kind}\``);
  checkRandom(random);
  checkOptions(options, '{ positiveCopies: 50 }');
  const { positiveCopies = 50 } = options;
  checkNumbers({ positiveCopies }, { least: 1, whole: true });
  const draws = cases.flatMap(({ positive, negative }, caseIndex) => [
    ...negative.map((centre) => ({ caseIndex, centre, positive: false })),
    ...positive.flatMap((centre) =>
      new Array<PatchDraw>(positiveCopies).fill({ caseIndex, centre, positive: true }),
    ),
  ]);
  return shuffle(random, draws);
}
