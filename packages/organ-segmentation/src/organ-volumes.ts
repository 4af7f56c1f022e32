import type { StructureMeasurement } from '@tomokit/measurements';
import { type LabelMap, type Volume, affineDeterminant } from '@tomokit/volume';
import { type LabelRun, forEachRun } from '@tomokit/volume/internal';
import { findMidline } from './midline.js';

/** An organ, or one side of a pair. One that was not found has no intensities or diameters. */
export interface Measurement extends Partial<
  Pick<StructureMeasurement, 'intensity' | 'maxDiameter' | 'maxAxialDiameter'>
> {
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
  /** The world x that parts them. */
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

/** A row for each name but the first, the background. Both volumes are in their closest RAS order. */
export function measureOrgans(
  labels: LabelMap<Uint8Array>,
  names: readonly string[],
  scan: Volume,
): OrganVolume[] {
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
