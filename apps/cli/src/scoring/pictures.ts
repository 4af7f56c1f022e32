import type { Case } from '@tomokit/datasets';
import type { AneurysmEvaluation } from '@tomokit/experiments';
import type { ScoredMaps } from '@tomokit/experiments/node';
import type { Strip } from '@tomokit/report';
import { type TaskOptions, type Volume, isTomokitError, reportProgress } from '@tomokit/volume';
import { groupBy, warning } from '@tomokit/volume/internal';
import { printFindings } from '../output.js';

/** Either makes a page of about 20 MB. */
export const defaultPictures = { aneurysm: 1000, organs: 250 };

/** Scores need only a scan's header, so they stand even if its voxels cannot be read. */
async function scanOf({ name, image }: Case): Promise<Volume | undefined> {
  const { readVolume } = await import('@tomokit/volume-io/node');
  try {
    return await readVolume(image);
  } catch (error) {
    if (!isTomokitError(error)) throw error;
    printFindings(name, [warning('no-picture', `it has no picture: ${error.message}`)]);
    return undefined;
  }
}

/** Pictures of the first `most` mistakes. Each scan is read once. */
export async function pictureMistakes(
  evaluation: AneurysmEvaluation,
  cases: readonly Case[],
  most: number,
  task: TaskOptions,
): Promise<Strip[]> {
  const { listMistakes, renderMistake } = await import('@tomokit/report');
  const mistakes = listMistakes(evaluation).slice(0, most);
  const strips = new Map<number, Strip>();
  for (const own of groupBy(mistakes, (mistake) => mistake.case)) {
    const scan = await scanOf(cases.find(({ name }) => name === own[0].case)!);
    if (!scan) continue;
    for (const mistake of own) {
      await reportProgress(task, { stage: 'pictures', done: strips.size, total: mistakes.length });
      strips.set(mistake.number, renderMistake(scan, mistake));
    }
  }
  return mistakes.flatMap(({ number }) => strips.get(number) ?? []);
}

/** Collects pictures of the `most` cases with the lowest mean Dice, while they are scored. */
export function worstCases(most: number): {
  add: (entry: Case, maps: ScoredMaps) => Promise<void>;
  strips: () => Strip[];
} {
  let kept: { dice: number; strip: Strip }[] = [];
  async function add(entry: Case, { reference, prediction, score }: ScoredMaps): Promise<void> {
    const { summariseOrgans } = await import('@tomokit/experiments');
    const { renderOrganErrors } = await import('@tomokit/report');
    const { mean: dice } = summariseOrgans([score]).overall.dice;
    if (Number.isNaN(dice) || kept.filter((one) => one.dice <= dice).length >= most) return;
    const scan = await scanOf(entry);
    if (!scan) return;
    const strip = renderOrganErrors(
      scan,
      reference,
      prediction,
      `${entry.name}: mean Dice ${dice.toFixed(3)}`,
    );
    kept = [...kept, { dice, strip }].sort((a, b) => a.dice - b.dice).slice(0, most);
  }
  return { add, strips: () => kept.map(({ strip }) => strip) };
}
