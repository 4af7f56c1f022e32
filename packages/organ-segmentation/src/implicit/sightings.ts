// A quick look at which organs a scan holds, and where.
import { bestClass } from '@tomokit/segmentation/internal';
import {
  type Vec3,
  applyAffine,
  multiplyAffines,
  perAxis,
  scalingAffine,
  spacingMm,
  voxelCount,
} from '@tomokit/volume';
import { type UsualConfidence, confidenceOf, logOdds } from './confidence.js';
import type { Decoder } from './encode.js';
import type { Body } from './input.js';

/** The part of an organ of which the network is sure. */
interface Sighting {
  readonly ml: number;
  /** From the body's centre. */
  readonly placeMm: Vec3;
  /** As a share of the usual. */
  readonly confidence: number;
}
export type Sightings = Partial<Record<(typeof landmarks)[number], Sighting>>;

const landmarks = ['liver', 'kidneys', 'spleen', 'pancreas'] as const;
const latticeStep = 4;
/** The share of the usual confidence that a lattice node needs to count towards an organ. */
const countedShare = 0.35;
const leastMl = 20;

/** Queries a coarse lattice over the body. */
export async function sight(
  { names, confidence }: { names: readonly string[]; confidence: UsualConfidence },
  body: Body,
  decode: Decoder,
): Promise<Sightings> {
  const size = perAxis((axis) => Math.ceil(body.image.size[axis] / latticeStep));
  const toWorld = multiplyAffines(body.image.affine, scalingAffine(perAxis(() => latticeStep)));
  const nodes = Array.from({ length: voxelCount({ size }) }, (_, i): Vec3 => [
    i % size[0],
    Math.floor(i / size[0]) % size[1],
    Math.floor(i / (size[0] * size[1])),
  ]);
  const indices = new Float32Array(3 * nodes.length);
  nodes.forEach((node, i) =>
    indices.set(
      node.map((index) => latticeStep * index),
      3 * i,
    ),
  );
  const logits = await decode(indices);
  const classes = names.length;
  const labels = nodes.map((_, i) => bestClass(logits, i * classes, classes));
  const nodeMl = spacingMm(toWorld).reduce((product, side) => product * side) / 1000;
  const sightings: Sightings = {};
  for (const name of landmarks.filter((landmark) => Object.hasOwn(confidence, landmark))) {
    const label = names.indexOf(name);
    const shareAt = (i: number): number => logOdds(logits, i * classes, classes, label) / confidence[name];
    const sure = [...labels.keys()].filter((i) => labels[i] === label && shareAt(i) >= countedShare);
    if (sure.length * nodeMl < leastMl) continue;
    const mean = applyAffine(
      toWorld,
      perAxis((axis) => sure.reduce((sum, i) => sum + nodes[i][axis], 0) / sure.length),
    );
    const placeMm = perAxis((axis) => mean[axis] - body.centre[axis]);
    sightings[name] = { ml: sure.length * nodeMl, placeMm, confidence: confidenceOf(sure.map(shareAt)) };
  }
  return sightings;
}
