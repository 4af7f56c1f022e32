import { formatTable } from '@tomokit/annotations';
import type { LabelMap } from '@tomokit/volume';
import { wrongArgument } from '@tomokit/volume/internal';
import type { SegmentResult } from './labeller.js';
import { volumeRows } from './volume-table.js';

/** The files of one case's result, by name. */
export type OrganResultFiles = {
  readonly 'volumes.csv': string;
  /** Maps each organ's name to its label value, or a region's to its values, as in nnU-Net. */
  readonly 'labels.json': string;
  /** The label map, with the segment names for its header. */
  readonly 'labels.nii.gz': LabelMap & { readonly segments: readonly { name: string; label: number }[] };
};

/**
 * The files that `tomokit segment` writes for a case, except the picture. Save them with `writeResults` of
 * `@tomokit/datasets/node`.
 */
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
