// Walks over the voxels of an artery mask, which fill a hundredth of it.
import { drawNormal, perAxis } from '@tomokit/volume';

export const [vessel, sac] = [1, 2];

export const stepsOf = ({ size: [width, height] }) => [1, -1, width, -width, width * height, -width * height];

export function listVoxels({ data }) {
  const voxels = [];
  for (let i = 0; i < data.length; i++) if (data[i]) voxels.push(i);
  return voxels;
}

/** Visits the arteries breadth first from `seeds`, giving each new voxel `next(its neighbour's value, voxel)`. */
export function spread(mask, values, seeds, next) {
  const steps = stepsOf(mask);
  for (const voxel of seeds)
    for (const step of steps) {
      if (!mask.data[voxel + step] || values.has(voxel + step)) continue;
      values.set(voxel + step, next(values.get(voxel), voxel + step));
      seeds.push(voxel + step);
    }
}

/** Each artery voxel's layer, from 1 at the wall. */
export function layersOf(mask, voxels) {
  const steps = stepsOf(mask);
  const wall = voxels.filter((voxel) => steps.some((step) => !mask.data[voxel + step]));
  const layers = new Map(wall.map((voxel) => [voxel, 1]));
  spread(mask, layers, wall, (layer) => layer + 1);
  return layers;
}

export const positionOf = ({ size: [width, height] }, voxel) => [
  voxel % width,
  Math.floor(voxel / width) % height,
  Math.floor(voxel / (width * height)),
];

/** The voxel nearest to a position, or -1 outside the grid. */
export function voxelAt({ size }, position) {
  const [x, y, z] = position.map(Math.round);
  return x < 0 || y < 0 || z < 0 || x >= size[0] || y >= size[1] || z >= size[2]
    ? -1
    : (z * size[1] + y) * size[0] + x;
}

/** Calls `visit(voxel, position)` within `radius` voxels of a position. */
export function forEachNear({ size }, centre, radius, visit) {
  const low = centre.map((at) => Math.max(0, Math.ceil(at - radius)));
  const high = centre.map((at, axis) => Math.min(size[axis] - 1, at + radius));
  for (let z = low[2]; z <= high[2]; z++)
    for (let y = low[1]; y <= high[1]; y++)
      for (let x = low[0]; x <= high[0]; x++)
        if ((x - centre[0]) ** 2 + (y - centre[1]) ** 2 + (z - centre[2]) ** 2 <= radius ** 2)
          visit((z * size[1] + y) * size[0] + x, [x, y, z]);
}

export const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
export const advance = (from, way, by) => perAxis((axis) => from[axis] + by * way[axis]);
export const unit = (way) => advance([0, 0, 0], way, 1 / Math.hypot(...way));
export const drawWay = (random) => unit(perAxis(() => drawNormal(random)));

/** A drawn direction at right angles to the given ones, which are so to each other. */
export const drawAcross = (random, ...ways) =>
  unit(ways.reduce((rest, way) => advance(rest, way, -dot(rest, way)), drawWay(random)));

/** How many voxels lie between a position and the wall in a direction. */
export function toWall(mask, start, way) {
  let length = 0;
  while (mask.data[voxelAt(mask, advance(start, way, length))]) length += 0.25;
  return length;
}
