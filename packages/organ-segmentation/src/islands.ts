import {
  type Component,
  type Finding,
  type LabelMap,
  affineDeterminant,
  connectedComponents,
  labelMapOn,
  multiplyAffines,
  perAxis,
  scalingAffine,
  voxelCount,
} from '@tomokit/volume';
import { type LabelRun, forEachRun, formatQuantity } from '@tomokit/volume/internal';
import type { Islands } from './implicit/settings.js';

/** A further component, such as the other kidney, needs this share of the largest one's size to be kept. */
const smallestPart = 0.05;
/** A dropped component above this share of the largest kept one may be real, so it is reported. */
const notableShare = 0.1;

/** How many of an organ's largest components are considered, and how many voxels of each are judged. */
const [mostParts, voxelsToJudge] = [16, 512];

type Verdict = 'sure' | 'likely' | 'unlikely';
/** How sure the network is of each part of an organ, given some of each part's voxels. */
export type PartJudge = (label: number, samples: readonly Int32Array[]) => Promise<Verdict[]>;

const startIn = ({ size: [nx, ny] }: LabelMap, { x, y, z }: LabelRun): number => x + nx * (y + ny * z);

/** Voxels spread evenly over the runs of a part. */
function sampleOf(labels: LabelMap, runs: readonly LabelRun[], { voxels }: Component): Int32Array {
  const step = Math.ceil(voxels / voxelsToJudge);
  const sample: number[] = [];
  let next = 0;
  for (const run of runs) {
    for (; next < run.length; next += step) sample.push(startIn(labels, run) + next);
    next -= run.length;
  }
  return Int32Array.from(sample);
}

/** The component of each run, found within the box that holds them all. */
function componentsOf(runs: readonly LabelRun[], labels: LabelMap): Component[] {
  const bound = (pick: typeof Math.min, of: (run: LabelRun) => number): number =>
    runs.reduce((best, run) => pick(best, of(run)), of(runs[0]));
  const low = perAxis((axis) => bound(Math.min, ({ x, y, z }) => [x, y, z][axis]));
  const size = perAxis(
    (axis) => bound(Math.max, ({ x, y, z, length }) => [x + length, y + 1, z + 1][axis]) - low[axis],
  );
  const startOf = ({ x, y, z }: LabelRun): number =>
    x - low[0] + size[0] * (y - low[1] + size[1] * (z - low[2]));
  const mask = new Uint8Array(voxelCount({ size }));
  for (const run of runs) mask.fill(1, startOf(run), startOf(run) + run.length);
  const affine = multiplyAffines(labels.affine, scalingAffine([1, 1, 1], low));
  const { ids, components } = connectedComponents(labelMapOn({ size, affine }, mask));
  return runs.map((run) => components[ids.data[startOf(run)] - 1]);
}

interface Organ {
  /** Largest first. */
  readonly parts: readonly Component[];
  readonly most: number;
}

function partsAbove({ parts, most }: Organ, heightMm: number, spanMm: number): Component[] {
  const within = parts.filter(({ centroid: [, , z] }) => z >= heightMm && z <= heightMm + spanMm);
  return within.slice(0, most).filter(({ voxels }) => voxels >= smallestPart * within[0].voxels);
}

/**
 * The components to keep: those in the z range of `spanMm` that holds the most of all organs, among ranges
 * with a sure component. An organ's largest component alone could be a false positive.
 */
function chooseParts(
  organs: readonly Organ[],
  spanMm: number,
  isSure: (part: Component) => boolean,
): Set<Component> {
  const total = (parts: readonly Component[]): number => parts.reduce((sum, { voxels }) => sum + voxels, 0);
  const heights = organs.flatMap(({ parts }) => parts.slice(0, mostParts).map(({ centroid }) => centroid[2]));
  const choices = heights.map((heightMm) => {
    const kept = organs.map((organ) => partsAbove(organ, heightMm, spanMm));
    return { kept: kept.flat(), score: kept.reduce((sum, parts) => sum + Math.cbrt(total(parts)), 0) };
  });
  return new Set(choices.filter(({ kept }) => kept.some(isSure)).sort((a, b) => b.score - a.score)[0]?.kept);
}

/**
 * Keeps the largest connected components of each organ in `parts`, in place. With a `judge`, unlikely
 * components are removed too, and all are removed if none is sure.
 */
export async function dropIslands(
  labels: LabelMap,
  names: readonly string[],
  { parts, spanMm }: Islands,
  judge?: PartJudge,
): Promise<Finding[]> {
  const runsByLabel = names.map((): LabelRun[] => []);
  forEachRun(labels, (run) => runsByLabel[run.label].push(run));
  const organs = names.flatMap((name, label) => {
    const runs = runsByLabel[label];
    if (runs.length === 0 || !Object.hasOwn(parts, name)) return [];
    const owners = componentsOf(runs, labels);
    return {
      name,
      label,
      runs,
      owners,
      parts: [...new Set(owners)].sort((a, b) => b.voxels - a.voxels),
      most: parts[name],
    };
  });
  const verdicts = new Map<Component, Verdict>();
  for (const { label, runs, owners, parts } of organs) {
    const runsOf = (part: Component): LabelRun[] => runs.filter((_, i) => owners[i] === part);
    const samples = () => parts.slice(0, mostParts).map((part) => sampleOf(labels, runsOf(part), part));
    const judged = judge ? await judge(label, samples()) : parts.map((): Verdict => 'sure');
    judged.forEach((verdict, i) => verdicts.set(parts[i], verdict));
  }
  const isLikely = (part: Component): boolean => (verdicts.get(part) ?? 'unlikely') !== 'unlikely';
  const likely = organs.map((organ) => ({ ...organ, parts: organ.parts.filter(isLikely) }));
  const kept = chooseParts(likely, spanMm, (part) => verdicts.get(part) === 'sure');
  const notable = organs.flatMap(({ name, runs, owners, parts }) => {
    runs.forEach((run, i) => {
      const start = startIn(labels, run);
      if (!kept.has(owners[i])) labels.data.fill(0, start, start + run.length);
    });
    const [largest, dropped] = [true, false].map(
      (is) => parts.find((part) => kept.has(part) === is)?.voxels ?? 0,
    );
    const volumeMl = (dropped * Math.abs(affineDeterminant(labels.affine))) / 1000;
    return dropped > notableShare * largest ? `${name} (${formatQuantity(volumeMl, 1)} ml)` : [];
  });
  if (notable.length === 0) return [];
  const message = `a separate part was left out of: ${notable.join(', ')}`;
  return [{ severity: 'note', code: 'island-dropped', message }];
}
