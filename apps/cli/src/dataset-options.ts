import { Option } from '@commander-js/extra-typings';
import type { LabelNames } from '@tomokit/datasets';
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

export async function labelNamesOf(flag: string, list: string | undefined): Promise<LabelNames | undefined> {
  const { parseLabelNames } = await import('@tomokit/datasets');
  try {
    return list === undefined ? undefined : parseLabelNames(list);
  } catch (cause) {
    throw new TomokitError('bad-argument', `${flag}: ${(cause as Error).message}`, { cause });
  }
}

/** The options, with `--labels` as the libraries take it. */
export async function withLabelNames<Options extends object>(
  options: Options & { labels?: string },
): Promise<Options & { labelNames?: LabelNames }> {
  return { ...options, labelNames: await labelNamesOf('--labels', options.labels) };
}
