import { type LabelMap, type Volume, affineDeterminant } from '@tomokit/volume';
import { findMidline } from './midline.js';

export interface Measurement {
  readonly voxels: number;
  /** Of the part within the scan. */
  readonly volumeMl: number;
  /** It touches a face of the scan, so it may be larger than measured. */
  readonly cutByEdge: boolean;
}

export interface OrganVolume extends Measurement {
  readonly label: number;
  readonly name: string;
  /** For a label named `kidneys` or `kidney`: its parts on the patient's left and right. */
  readonly sides?: { readonly left: Measurement; readonly right: Measurement };
}

/** Voxels of one label that follow each other along x. */
export interface Run {
  readonly x: number;
  readonly y: number;
  readonly z: number;
  readonly length: number;
}

function findRuns({ data, size: [nx, ny, nz] }: LabelMap<Uint8Array>, classes: number): Run[][] {
  const runs = Array.from({ length: classes }, (): Run[] => []);
  for (let z = 0, row = 0; z < nz; z++)
    for (let y = 0; y < ny; y++, row += nx)
      for (let i = row, end = row + nx; i < end;) {
        while (i + 4 < end && (data[i] | data[i + 1] | data[i + 2] | data[i + 3]) === 0) i += 4;
        const first = i++;
        if (data[first] === 0) continue;
        while (i < end && data[i] === data[first]) i++;
        runs[data[first]].push({ x: first - row, y, z, length: i - first });
      }
  return runs;
}

function measure(runs: readonly Run[], { size: [nx, ny, nz], affine }: LabelMap): Measurement {
  const voxels = runs.reduce((sum, { length }) => sum + length, 0);
  return {
    voxels,
    volumeMl: (voxels * Math.abs(affineDeterminant(affine))) / 1000,
    cutByEdge: runs.some(
      ({ x, y, z, length }) => x * y * z === 0 || x + length === nx || y === ny - 1 || z === nz - 1,
    ),
  };
}

function measureSides(runs: readonly Run[], labels: LabelMap, scan: Volume): OrganVolume['sides'] {
  const midline = runs.length > 0 ? findMidline(runs, labels, scan) : 0;
  const m = labels.affine;
  const [left, right]: Run[][] = [[], []];
  for (const run of runs) {
    const { x, y, z, length } = run;
    const firstRight = Math.ceil((midline - m[1] * y - m[2] * z - m[3]) / m[0]);
    const onLeft = Math.min(Math.max(firstRight - x, 0), length);
    if (onLeft > 0) left.push({ ...run, length: onLeft });
    if (onLeft < length) right.push({ x: x + onLeft, y, z, length: length - onLeft });
  }
  return { left: measure(left, labels), right: measure(right, labels) };
}

/** A row for each name but the first, the background. Both volumes are in their closest RAS order. */
export function measureOrgans(
  labels: LabelMap<Uint8Array>,
  names: readonly string[],
  scan: Volume,
): OrganVolume[] {
  return findRuns(labels, names.length)
    .map((runs, label) => ({
      label,
      name: names[label],
      ...measure(runs, labels),
      ...(/^kidneys?$/i.test(names[label]) && { sides: measureSides(runs, labels, scan) }),
    }))
    .slice(1);
}
