import { Option } from '@commander-js/extra-typings';
import type { Case, LabelNames } from '@tomokit/datasets';
import type { DatasetOptions } from '@tomokit/datasets/node';
import { TomokitError } from '@tomokit/volume';

export const datasetHelp = 'a CSV manifest, or a folder in a known layout';

export const labelsOption = new Option(
  '--labels <list>',
  "what the reference's numbers mean, as in 1=spleen,2-3=kidneys,9=ignore (default: as the data set says)",
);

export const resampleOption = new Option(
  '--resample',
  "resample masks that are not on their scan's grid, in world space",
);

/** What these two options give, and `--prefer`. */
export interface ReferenceOptions extends Pick<Case, 'prefer'> {
  readonly labels?: string;
  readonly resample?: boolean;
}

export async function labelNamesOf(flag: string, list: string | undefined): Promise<LabelNames | undefined> {
  const { parseLabelNames } = await import('@tomokit/datasets');
  try {
    return list === undefined ? undefined : parseLabelNames(list);
  } catch (cause) {
    throw new TomokitError('bad-argument', `${flag}: ${(cause as Error).message}`, { cause });
  }
}

export async function datasetOptions({
  labels,
  resample,
  prefer,
}: ReferenceOptions): Promise<DatasetOptions> {
  return { labelNames: await labelNamesOf('--labels', labels), resample, prefer };
}

export { filesOf } from '@tomokit/runs/node/internal';
