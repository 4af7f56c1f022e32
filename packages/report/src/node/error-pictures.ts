import type { Case, Dataset } from '@tomokit/datasets';
import { type AneurysmEvaluation, type Evaluation, summariseOrgans } from '@tomokit/experiments';
import { checkEvaluation } from '@tomokit/experiments/internal';
import type { ScoredMaps } from '@tomokit/experiments/node';
import { type Finding, type TaskOptions, TomokitError, type Volume, isTomokitError } from '@tomokit/volume';
import { groupBy, tracked, warning, wrongArgument } from '@tomokit/volume/internal';
import { readVolume } from '@tomokit/volume-io/node';
import { listMistakes, renderMistake } from '../pictures/mistakes.js';
import { renderOrganErrors } from '../pictures/organ-errors.js';
import type { Strip } from '../pictures/strip.js';

/** The options of `createErrorPictures`. */
export interface ErrorPictureOptions {
  /**
   * The most pictures to make. Default: 1000 misses and false positives, or the 250 organ cases of lowest
   * mean Dice; about 20 MB.
   */
  readonly most?: number;
  /** Called for each case that gets no picture because its scan cannot be read. */
  readonly onFinding?: (finding: Finding & { readonly case: string }) => void;
}

/** Makes pictures of the errors of one evaluation. */
export interface ErrorPictures {
  /** Pass this to `evaluateOrgans`: the pictures need the label maps, which an evaluation does not keep. */
  readonly onLabels: (entry: Case, maps: ScoredMaps) => Promise<void>;
  /** Returns the pictures, to pass as `errors` to `writeReport` or in a `ReportSection`. */
  render(evaluation: Evaluation, options?: TaskOptions): Promise<Strip[]>;
}

/** Undefined if the voxels cannot be read. That is only a warning, since scoring needs just the header. */
async function scanOf(
  { name, image, prefer, volume }: Case,
  { onFinding }: ErrorPictureOptions,
): Promise<Volume | undefined> {
  try {
    return await readVolume(image, { prefer, volume });
  } catch (error) {
    if (!isTomokitError(error)) throw error;
    onFinding?.({ case: name, ...warning('no-picture', `it has no picture: ${error.message}`) });
    return undefined;
  }
}

/** Works case by case, so that each scan is read once. */
async function pictureMistakes(
  evaluation: AneurysmEvaluation,
  cases: readonly Case[],
  options: ErrorPictureOptions & TaskOptions,
): Promise<Strip[]> {
  const mistakes = listMistakes(evaluation).slice(0, options.most ?? 1000);
  const byCase = groupBy(mistakes, (mistake) => mistake.case).flat();
  const strips = new Map<number, Strip>();
  let scan: Volume | undefined;
  for await (const [i, mistake] of tracked(byCase, 'pictures', options)) {
    const entry = cases.find(({ name }) => name === mistake.case);
    if (!entry) throw new TomokitError('bad-argument', `the data set has no case ${mistake.case} to picture`);
    if (mistake.case !== byCase[i - 1]?.case) scan = await scanOf(entry, options);
    if (scan) strips.set(mistake.number, renderMistake(scan, mistake));
  }
  return mistakes.flatMap(({ number }) => strips.get(number) ?? []);
}

/** Makes close-ups of each miss and false positive, or of the worst organ cases, from a data set's scans. */
export function createErrorPictures(dataset: Dataset, options: ErrorPictureOptions = {}): ErrorPictures {
  if (!dataset?.cases) throw wrongArgument(dataset, 'the data set', 'the result of readDataset');
  const { most = 250 } = options;
  if (!(most >= 0)) throw new TomokitError('bad-argument', `the most pictures are 0 or more, not ${most}`);
  let worst: { dice: number; strip: Strip }[] | undefined;
  return {
    async onLabels(entry, { reference, prediction, score }) {
      worst ??= [];
      const { mean: dice } = summariseOrgans([score]).overall.dice;
      if (Number.isNaN(dice) || worst.filter((one) => one.dice <= dice).length >= most) return;
      const scan = await scanOf(entry, options);
      if (!scan) return;
      const caption = `${entry.name}: mean Dice ${dice.toFixed(3)}`;
      const strip = renderOrganErrors(scan, reference, prediction, caption);
      worst = [...worst, { dice, strip }].sort((a, b) => a.dice - b.dice).slice(0, most);
    },
    async render(evaluation, progress = {}) {
      checkEvaluation(evaluation);
      progress.signal?.throwIfAborted();
      if (evaluation.task === 'aneurysm')
        return pictureMistakes(evaluation, dataset.cases, { ...options, ...progress });
      if (!worst && evaluation.cases.some(({ status }) => status === 'scored'))
        throw new TomokitError(
          'bad-argument',
          'for pictures of organs, give their onLabels to evaluateOrgans',
        );
      return (worst ?? []).map(({ strip }) => strip);
    },
  };
}
