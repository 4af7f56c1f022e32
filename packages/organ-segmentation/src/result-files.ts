import { formatTable } from '@tomokit/annotations';
import type { LabelMap } from '@tomokit/volume';
import { wrongArgument } from '@tomokit/volume/internal';
import type { SegmentResult } from './labeller.js';
import { volumeRows } from './volume-table.js';

/** The files of one case's result, by name. */
export type OrganResultFiles = {
  readonly 'volumes.csv': string;
  /** The value of each organ's name, or the values of a region, as nnU-Net's `dataset.json` gives them. */
  readonly 'labels.json': string;
  /** With the names that go into its header. */
  readonly 'labels.nii.gz': LabelMap & { readonly segments: readonly { name: string; label: number }[] };
};

/** What `tomokit segment` writes for a case, less its picture. `writeResults` of `@tomokit/datasets/node` takes it. */
export function organResultFiles(result: Pick<SegmentResult, 'labels' | 'volumes'>): OrganResultFiles {
  if (!result?.volumes) throw wrongArgument(result, 'the result', 'what segment gives');
  const { labels, volumes } = result;
  const numbering = {
    background: 0,
    ...Object.fromEntries(volumes.map(({ name, label, labels: held = label }) => [name, held])),
  };
  // As in a data set, a label has the name of the smallest region that holds it.
  const nameOf = new Map(
    volumes
      .toSorted((a, b) => (b.labels?.length ?? 1) - (a.labels?.length ?? 1))
      .flatMap(({ name, label, labels: held = [label] }) => held.map((one) => [one, name] as const)),
  );
  const segments = [...nameOf].map(([label, name]) => ({ name, label })).sort((a, b) => a.label - b.label);
  return {
    'volumes.csv': formatTable(volumeRows(volumes)),
    'labels.json': `${JSON.stringify({ labels: numbering }, null, 2)}\n`,
    'labels.nii.gz': { ...labels, segments },
  };
}
