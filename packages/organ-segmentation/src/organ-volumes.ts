import { type LabelMap, type Volume, affineDeterminant } from '@tomokit/volume';
import { type LabelRun, forEachRun } from '@tomokit/volume/internal';
import { findMidline } from './midline.js';

/** The size of an organ, or of one side of a pair. */
export interface Measurement {
  readonly voxels: number;
  /** Of the part within the scan. */
  readonly volumeMl: number;
  /** It touches a face of the scan, so it may be larger than measured. */
  readonly cutByEdge: boolean;
}

/** The measurement of one label. */
export interface OrganVolume extends Measurement {
  readonly label: number;
  readonly name: string;
  /** For a label named `kidneys` or `kidney`: its parts on the patient's left and right. */
  readonly sides?: { readonly left: Measurement; readonly right: Measurement };
}

function measure(runs: readonly LabelRun[], { size: [nx, ny, nz], affine }: LabelMap): Measurement {
  const voxels = runs.reduce((sum, { length }) => sum + length, 0);
  return {
    voxels,
    volumeMl: (voxels * Math.abs(affineDeterminant(affine))) / 1000,
    cutByEdge: runs.some(
      ({ x, y, z, length }) => x * y * z === 0 || x + length === nx || y === ny - 1 || z === nz - 1,
    ),
  };
}

function measureSides(runs: readonly LabelRun[], labels: LabelMap, scan: Volume): OrganVolume['sides'] {
  const midline = runs.length > 0 ? findMidline(runs, labels, scan) : 0;
  const m = labels.affine;
  const [left, right]: LabelRun[][] = [[], []];
  for (const run of runs) {
    const { x, y, z, length } = run;
    const firstRight = Math.ceil((midline - m[1] * y - m[2] * z - m[3]) / m[0]);
    const onLeft = Math.min(Math.max(firstRight - x, 0), length);
    if (onLeft > 0) left.push({ ...run, length: onLeft });
    if (onLeft < length) right.push({ ...run, x: x + onLeft, length: length - onLeft });
  }
  return { left: measure(left, labels), right: measure(right, labels) };
}

export const isPair = (name: string): boolean => /^kidneys?$/i.test(name);

/** A row for each name but the first, the background. Both volumes are in their closest RAS order. */
export function measureOrgans(
  labels: LabelMap<Uint8Array>,
  names: readonly string[],
  scan: Volume,
): OrganVolume[] {
  const runsByLabel = names.map((): LabelRun[] => []);
  forEachRun(labels, (run) => runsByLabel[run.label].push(run));
  return runsByLabel
    .map((runs, label) => ({
      label,
      name: names[label],
      ...measure(runs, labels),
      ...(isPair(names[label]) && { sides: measureSides(runs, labels, scan) }),
    }))
    .slice(1);
}
