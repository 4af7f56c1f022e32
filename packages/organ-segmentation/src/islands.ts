import {
  type Component,
  type Finding,
  type LabelMap,
  type LabelRun,
  affineDeterminant,
  connectedComponents,
  forEachRun,
  labelMapOn,
  perAxis,
  voxelCount,
} from '@tomokit/volume';

/** Of an organ's largest part. A second kidney is at least this large. */
const smallestPart = 0.05;
/** An island of this share of what is kept may be real, so dropping it is reported. */
const notableShare = 0.1;

/** The component of each run, found within the box that holds them all. */
function componentsOf(runs: readonly LabelRun[], { affine }: LabelMap): Component[] {
  const [low, high] = [perAxis(() => Infinity), perAxis(() => 0)].map((corner) => [...corner]);
  for (const { x, y, z, length } of runs)
    for (const [axis, start] of [x, y, z].entries()) {
      low[axis] = Math.min(low[axis], start);
      high[axis] = Math.max(high[axis], start + (axis === 0 ? length : 1));
    }
  const size = perAxis((axis) => high[axis] - low[axis]);
  const startOf = ({ x, y, z }: LabelRun): number => x - low[0] + size[0] * (y - low[1] + size[1] * (z - low[2]));
  const mask = new Uint8Array(voxelCount({ size }));
  for (const run of runs) mask.fill(1, startOf(run), startOf(run) + run.length);
  const { ids, components } = connectedComponents(labelMapOn({ size, affine }, mask));
  return runs.map((run) => components[ids.data[startOf(run)] - 1]);
}

/** Erases all but the largest parts of each organ that `parts` names. */
export function dropIslands(
  labels: LabelMap,
  names: readonly string[],
  parts: Readonly<Record<string, number>>,
): Finding[] {
  const [nx, ny] = labels.size;
  const runsByLabel = names.map((): LabelRun[] => []);
  forEachRun(labels, (run) => runsByLabel[run.label].push(run));
  const notable = runsByLabel.flatMap((runs, label) => {
    if (runs.length === 0 || !Object.hasOwn(parts, names[label])) return [];
    const owners = componentsOf(runs, labels);
    const bySize = [...new Set(owners)].sort((a, b) => b.voxels - a.voxels);
    const kept = bySize.slice(0, parts[names[label]]).filter(({ voxels }) => voxels >= smallestPart * bySize[0].voxels);
    runs.forEach(({ x, y, z, length }, i) => {
      const start = x + nx * (y + ny * z);
      if (!kept.includes(owners[i])) labels.data.fill(0, start, start + length);
    });
    const dropped = bySize[kept.length]?.voxels ?? 0;
    const volumeMl = (dropped * Math.abs(affineDeterminant(labels.affine))) / 1000;
    return dropped >= notableShare * bySize[0].voxels ? [`${names[label]} (${volumeMl.toFixed(1)} ml)`] : [];
  });
  if (notable.length === 0) return [];
  return [{ severity: 'note', code: 'island-dropped', message: `a separate part was left out of: ${notable.join(', ')}` }];
}
