import { dirname, join } from 'node:path';
import { numbersIn, parseTable } from '@tomokit/annotations';
import type { Case, Dataset } from '@tomokit/datasets';
import {
  type Finding,
  type TaskOptions,
  aboutFile,
  labelMapOn,
  reorientLike,
  voxelCount,
} from '@tomokit/volume';
import { readLabelMap, readText, readVolumeInfo } from '@tomokit/volume-io/node';
import { alignPrediction } from '../align-prediction.js';
import type { OrganEvaluation, OrganScore } from '../evaluation.js';
import { type LabelNames, organsOf, renumberByName } from '../label-names.js';
import { type ScoreOrgansOptions, defaultToleranceMm, scoreOrgans } from '../score-organs.js';
import { summariseOrgans } from '../summarise-organs.js';
import { ifPresent, scoreCases } from './score-cases.js';

export interface OrganEvaluationOptions extends TaskOptions, Pick<ScoreOrgansOptions, 'toleranceMm'> {
  /** Of the reference's labels, and of a prediction's unless a `volumes.csv` beside it names them. */
  readonly names: LabelNames;
}

async function namesBeside(prediction: string): Promise<LabelNames | undefined> {
  const table = await ifPresent(join(dirname(prediction), 'volumes.csv'));
  if (!table) return undefined;
  return aboutFile(table, async () => {
    const { rows } = parseTable(await readText(table), { required: ['label', 'name'] });
    return Object.fromEntries(numbersIn(rows, ['label']).map(([label], i) => [label, rows[i].cells.name]));
  });
}

/** Scores `folder/CASE/labels.nii.gz` against each case's label map. Organs are matched by name. */
export async function evaluateOrgans(
  dataset: Dataset,
  folder: string,
  { names, toleranceMm = defaultToleranceMm, ...task }: OrganEvaluationOptions,
): Promise<OrganEvaluation> {
  const organs = organsOf(names);

  async function score(
    { image, label = '' }: Case,
    path?: string,
  ): Promise<{ score: OrganScore[]; findings: Finding[] }> {
    const scan = await readVolumeInfo(image);
    const reference = await aboutFile(label, async () =>
      reorientLike(renumberByName(await readLabelMap(label), names, organs), scan),
    );
    const { labels, findings } = path
      ? await aboutFile(path, async () =>
          alignPrediction(
            renumberByName(await readLabelMap(path), (await namesBeside(path)) ?? names, organs),
            scan,
          ),
        )
      : { labels: labelMapOn(scan, new Uint8Array(voxelCount(scan))), findings: [] };
    return { score: scoreOrgans(reference, labels, { organs, toleranceMm }), findings };
  }

  const cases = await scoreCases(dataset, folder, { column: 'label', file: 'labels.nii.gz', score }, task);
  const summary = summariseOrgans(cases.flatMap(({ score }) => (score ? [score] : [])));
  return { task: 'organs', toleranceMm, cases, summary };
}
