// What a plan needs to know of a cohort. It holds all of nnU-Net's fingerprint.
import { type TrainingCase, checkChannels } from '@tomokit/training';
import { checkFinite, loadCase } from '@tomokit/training/internal';
import { intensityStatistics } from '@tomokit/transforms';
import { cropTo, nonzeroBox } from '@tomokit/transforms/internal';
import {
  type TaskOptions,
  type Vec3,
  axisCodes,
  createRandom,
  drawIndex,
  percentiles,
  perAxis,
  scalingAffine,
  spacingMm,
  valueRange,
  volumeOn,
  voxelCount,
} from '@tomokit/volume';
import { aboutFile, forEachRun, tracked } from '@tomokit/volume/internal';
import { type LabelSurvey, type LabelledScan, outlinedAnywhere, surveyLabels } from '../labelled-scan.js';
import { withAxes } from '../sliding-window/prepare.js';
import { type Shapes, measureShapes } from './shapes.js';
import { sidedLabels } from './sides.js';

/** A channel's foreground intensity statistics, from an equal number of labelled voxels of each case. */
export interface ChannelFingerprint {
  readonly name: string;
  /** Whether its name starts with the word CT or CTA. `image` is renamed CT if every scan goes below −900. */
  readonly isCt: boolean;
  readonly mean: number;
  readonly deviation: number;
  /** The 0.5th and 99.5th percentiles. */
  readonly range: readonly [number, number];
}

/** A cohort's geometry, intensities and labels. Sizes are along `axes`. */
export interface Fingerprint {
  /** The axis codes of the first scan, such as `LPS`. */
  readonly axes: string;
  /** Each case's size in voxels, after cropping to its non-zero voxels. */
  readonly sizes: readonly Vec3[];
  readonly spacingsMm: readonly Vec3[];
  /** The median fraction of a scan's voxels that this crop keeps. */
  readonly croppedShare: number;
  readonly channels: readonly ChannelFingerprint[];
  /** The thinnest label's ratio of volume to surface area, as a median over the cases. */
  readonly thicknessMm: number;
  /** For left-right, front-back and up-down, the labels that keep to one side of the scan or of another label. */
  readonly sided: readonly (readonly string[])[];
  /** The indices of the cases that have any foreground label. */
  readonly outlining: readonly number[];
}

/** The names of a cohort's labels and channels. */
export interface CohortNames {
  /** The name of each label value, from 0, the background. */
  readonly labels: readonly string[];
  /** The channels' names. One called `CT` is normalised with the cohort's statistics, not each scan's. */
  readonly channels: readonly string[];
}

interface Measured extends LabelSurvey {
  readonly size: Vec3;
  readonly spacing: Vec3;
  readonly share: number;
  readonly samples: Float32Array[];
  readonly hasAir: boolean[];
  readonly shapes: Shapes;
}

const sampledVoxels = 2e6;
const airHu = -900;

const median = (values: readonly number[]): number => percentiles(Float64Array.from(values), [50])[0];
export const medianOf = (vectors: readonly Vec3[]): Vec3 =>
  perAxis((axis) => median(vectors.map((one) => one[axis])));

/** Random voxels within the labels. */
function drawVoxels({ labels, ignore }: LabelledScan, count: number): Int32Array {
  const [starts, ranks] = [[] as number[], [0]];
  forEachRun(labels, ({ label, x, y, z, length }) => {
    if (label === ignore) return;
    starts.push(x + labels.size[0] * (y + labels.size[1] * z));
    ranks.push(ranks.at(-1)! + length);
  });
  const random = createRandom(0);
  const drawn = new Int32Array(starts.length && count).map(() => drawIndex(random, ranks.at(-1)!)).sort();
  let run = 0;
  return drawn.map((rank) => {
    while (ranks[run + 1] <= rank) run++;
    return starts[run] + rank - ranks[run];
  });
}

function describeChannel(
  name: string,
  samples: readonly Float32Array[],
  hasAir: boolean,
): ChannelFingerprint {
  const data = new Float32Array(samples.reduce((sum, { length }) => sum + length, 0));
  samples.reduce((at, values) => (data.set(values, at), at + values.length), 0);
  const { mean, deviation } = intensityStatistics(
    volumeOn({ size: [data.length, 1, 1], affine: scalingAffine([1, 1, 1]) }, data),
  );
  const own = hasAir && /^image$/.test(name) ? 'CT' : name;
  return {
    name: own,
    isCt: /^CTA?(?![a-z])/i.test(own),
    mean,
    deviation,
    range: percentiles(data, [0.5, 99.5]) as [number, number],
  };
}

/** Reads every case once. It needs no backend. */
export async function fingerprintCohort(
  cases: readonly TrainingCase<LabelledScan>[],
  names: CohortNames & TaskOptions,
): Promise<Fingerprint> {
  let axes = '';
  const each: Measured[] = [];
  for await (const [, item] of tracked(cases, 'measuring cases', names)) {
    const measured = await aboutFile(item.name, async () => {
      const content = await loadCase(item);
      const scan = checkChannels(content.scan, names.channels);
      scan.forEach((channel, i) => checkFinite(channel, `channel ${names.channels[i]}`, 'its background'));
      const survey = surveyLabels(content, names.labels);
      const box = nonzeroBox(scan);
      const labels = withAxes(
        box ? cropTo(content.labels, box) : content.labels,
        (axes ||= axisCodes(scan[0].affine)),
      );
      const voxels = drawVoxels(content, Math.ceil(sampledVoxels / cases.length));
      return {
        ...survey,
        size: labels.size,
        spacing: spacingMm(labels.affine),
        share: voxelCount(labels) / voxelCount(scan[0]),
        samples: scan.map(({ data }) => Float32Array.from(voxels, (at) => data[at])),
        hasAir: scan.map(({ data }) => valueRange(data)[0] < airHu),
        shapes: measureShapes(withAxes(labels, 'RAS'), names.labels.length),
      };
    });
    each.push(measured);
  }
  const shapes = each.map((one) => one.shapes);
  outlinedAnywhere(each);
  const thicknesses = names.labels
    .map((_, label) => shapes.flatMap((own) => own[label]?.thicknessMm ?? []))
    .filter(({ length }) => length > 0);
  return {
    axes,
    sizes: each.map(({ size }) => size),
    spacingsMm: each.map(({ spacing }) => spacing),
    croppedShare: median(each.map(({ share }) => share)),
    thicknessMm: Math.min(...thicknesses.map(median)),
    channels: names.channels.map((name, i) =>
      describeChannel(
        name,
        each.map(({ samples }) => samples[i]),
        each.every(({ hasAir }) => hasAir[i]),
      ),
    ),
    sided: sidedLabels(shapes, names.labels),
    outlining: each.flatMap(({ outlined }, i) => (outlined.length > 0 ? i : [])),
  };
}
