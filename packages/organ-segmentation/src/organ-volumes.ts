import type { StructureMeasurement } from '@tomokit/measurements';
import { type LabelMap, type Volume, affineDeterminant, labelMapOn } from '@tomokit/volume';
import { type LabelRun, forEachRun } from '@tomokit/volume/internal';
import { findMidline } from './midline.js';

/** The measurements of an organ or one side of a pair. One not found has no intensities or diameters. */
export interface Measurement extends Partial<
  Pick<StructureMeasurement, 'intensity' | 'maxDiameter' | 'maxAxialDiameter'>
> {
  readonly voxels: number;
  /** The volume of the part that lies within the scan. */
  readonly volumeMl: number;
  /** It touches a face of the scan, so it may be larger than measured. */
  readonly cutByEdge: boolean;
}

/** The measurement of one label. */
export interface OrganVolume extends Measurement {
  readonly label: number;
  readonly name: string;
  /** For a region of several labels, which is measured as a whole: those labels. */
  readonly labels?: readonly number[];
  /** For a label named `kidneys` or `kidney`: its parts on the patient's left and right. */
  readonly sides?: { readonly left: Measurement; readonly right: Measurement };
  /** The RAS x, in mm, that divides the left side from the right. */
  readonly midlineMm?: number;
}

/** Counts runs as they come, since a map of many structures has millions. */
function createTally({ size: [nx, ny, nz], affine }: LabelMap) {
  let [voxels, cutByEdge] = [0, false];
  return {
    add({ x, y, z, length }: LabelRun): void {
      voxels += length;
      cutByEdge ||= x * y * z === 0 || x + length === nx || y === ny - 1 || z === nz - 1;
    },
    read: (): Measurement => ({
      voxels,
      volumeMl: (voxels * Math.abs(affineDeterminant(affine))) / 1000,
      cutByEdge,
    }),
  };
}

function measureSides(runs: readonly LabelRun[], labels: LabelMap, scan: Volume): Partial<OrganVolume> {
  const midline = runs.length > 0 ? findMidline(runs, labels, scan) : 0;
  const m = labels.affine;
  const [left, right] = [createTally(labels), createTally(labels)];
  for (const run of runs) {
    const { x, y, z, length } = run;
    const firstRight = Math.ceil((midline - m[1] * y - m[2] * z - m[3]) / m[0]);
    const onLeft = Math.min(Math.max(firstRight - x, 0), length);
    if (onLeft > 0) left.add({ ...run, length: onLeft });
    if (onLeft < length) right.add({ ...run, x: x + onLeft, length: length - onLeft });
  }
  return { sides: { left: left.read(), right: right.read() }, midlineMm: midline };
}

export const isPair = (name: string): boolean => /^kidneys?$/i.test(name);

/** Measures every label but the background. Both volumes must be in their closest RAS order. */
export function measureOrgans(labels: LabelMap, names: readonly string[], scan: Volume): OrganVolume[] {
  const tallies = names.map(() => createTally(labels));
  const runsOfPairs = names.map((name): LabelRun[] | undefined => (isPair(name) ? [] : undefined));
  forEachRun(labels, (run) => {
    tallies[run.label].add(run);
    runsOfPairs[run.label]?.push(run);
  });
  return runsOfPairs
    .map((runs, label) => ({
      label,
      name: names[label],
      ...tallies[label].read(),
      ...(runs && measureSides(runs, labels, scan)),
    }))
    .slice(1);
}

/** 1 where a voxel has one of the labels `held`. */
export function maskOf(labels: LabelMap, held: readonly number[]): LabelMap<Uint8Array> {
  const [nx, ny] = labels.size;
  const data = new Uint8Array(labels.data.length);
  forEachRun(labels, ({ label, x, y, z, length }) => {
    const first = (z * ny + y) * nx + x;
    if (held.includes(label)) data.fill(1, first, first + length);
  });
  return labelMapOn(labels, data);
}

/** As `measureOrgans`, with a row for each of `structures`. A region's `label` is the one that has its name, if any. */
export function measureRegions(
  labels: LabelMap,
  names: readonly string[],
  scan: Volume,
  structures: readonly { readonly name: string; readonly labels: readonly number[] }[],
): OrganVolume[] {
  const each = measureOrgans(labels, names, scan);
  return structures.map(({ name, labels: held }) => {
    const label = held.find((one) => names[one] === name) ?? held[0];
    if (held.length === 1) return { ...each[label - 1], name };
    const [whole] = measureOrgans(maskOf(labels, held), ['', name], scan);
    return { ...whole, label, labels: held };
  });
}
