import { type Vec3, distanceBetween } from '@tomokit/volume';
import { type Cube, positionOf, side, strides, valueAlong } from './cube.js';
import { advance, origin, unit } from './vectors.js';

/** A small surface element of the lumen's wall. */
export interface Patch {
  readonly position: Vec3;
  /** Outwards. */
  readonly normal: Vec3;
  readonly areaMm2: number;
  /** How far it is through the blood to the opposite wall. */
  readonly thicknessMm: number;
  /** Whether it lies at the edge of the sampled region, and so on an artery. */
  readonly isFar: boolean;
}

/** Joins two patches that are near each other. */
export interface Link {
  readonly a: number;
  readonly b: number;
  /** The length that it adds to a line on the wall that separates the two patches. */
  readonly lengthMm: number;
  /** The wall's curvature from one patch to the other, in 1/mm: below 0 across a crease. */
  readonly curvature: number;
}

export interface Wall {
  readonly patches: readonly Patch[];
  readonly links: readonly Link[];
  readonly stepMm: number;
  /** The mean curvature at each patch, in 1/mm. */
  readonly curvatures: Float64Array;
  /** The least curvature in any direction: below 0 in a crease. */
  readonly creases: Float64Array;
}

/** Links reach this many steps in every direction, so that a line's length does not depend on its angle. */
const linkSteps = 1.9;

const corners = Int32Array.from(
  { length: 8 },
  (_, bits) => (bits & 1) + ((bits >> 1) & 1) * strides[1] + (bits >> 2) * strides[2],
);
const axes: Vec3[] = [
  [1, 0, 0],
  [0, 1, 0],
  [0, 0, 1],
];

/** The patch in the cell between eight samples: at the mean of where the wall crosses the cell's edges. */
function patchIn(lumen: Cube, cell: number, isFar: boolean): Patch {
  const { values, stepMm } = lumen;
  const total: [number, number, number] = [0, 0, 0];
  let count = 0;
  for (let bits = 0; bits < 8; bits++)
    for (let axis = 0; axis < 3; axis++) {
      const from = cell + corners[bits];
      const to = from + strides[axis];
      if ((bits >> axis) & 1 || values[from] > 0 === values[to] > 0) continue;
      const share = values[from] / (values[from] - values[to]);
      for (let own = 0; own < 3; own++) total[own] += own === axis ? share : (bits >> own) & 1;
      count++;
    }
  const position = advance(positionOf(lumen, cell), total, stepMm / count);
  const fall = (way: Vec3): number =>
    valueAlong(lumen, position, way, -stepMm) - valueAlong(lumen, position, way, stepMm);
  const normal = unit([fall(axes[0]), fall(axes[1]), fall(axes[2])]);
  // A slanted wall passes through more cells.
  const areaMm2 = stepMm ** 2 / (Math.abs(normal[0]) + Math.abs(normal[1]) + Math.abs(normal[2]));
  let thicknessMm = stepMm;
  while (thicknessMm < (side / 2) * stepMm && valueAlong(lumen, position, normal, -thicknessMm) > 0)
    thicknessMm += stepMm / 2;
  return { position, normal, areaMm2, thicknessMm, isFar };
}

function linkPatches(patches: Patch[], cells: number[], stepMm: number): Link[] {
  const patchOf = new Int32Array(side ** 3 + 3 * strides[2]).fill(-1);
  cells.forEach((cell, index) => (patchOf[cell] = index));
  const steps = [-2, -1, 0, 1, 2];
  const later = Int32Array.from(
    steps.flatMap((z) => steps.flatMap((y) => steps.map((x) => x + y * strides[1] + z * strides[2]))),
  ).filter((offset) => offset > 0);
  const linkMm = linkSteps * stepMm;
  const links: Link[] = [];
  cells.forEach((cell, a) => {
    for (let i = 0; i < later.length; i++) {
      const b = patchOf[cell + later[i]];
      if (b < 0) continue;
      const from = patches[a];
      const to = patches[b];
      let gapMm2 = 0;
      let turn = 0;
      for (let axis = 0; axis < 3; axis++) {
        const mm = to.position[axis] - from.position[axis];
        gapMm2 += mm * mm;
        turn += mm * (to.normal[axis] - from.normal[axis]);
      }
      if (gapMm2 > linkMm * linkMm) continue;
      // By Crofton's formula, Σ area × area over the pairs that a line separates is ⅔ × length × linkMm³.
      const lengthMm = (1.5 * from.areaMm2 * to.areaMm2) / (linkMm * linkMm * linkMm);
      links.push({ a, b, lengthMm, curvature: turn / (gapMm2 + 0.01 * stepMm * stepMm) });
    }
  });
  return links;
}

/** The wall of the blood within the cube's inscribed ball, as a graph. */
export function findWall(lumen: Cube): Wall {
  const { values, stepMm } = lumen;
  const patches: Patch[] = [];
  const cells: number[] = [];
  for (let cell = 0; cell + corners[7] < values.length; cell++) {
    let inside = 0;
    for (let bits = 0; bits < 8; bits++) if (values[cell + corners[bits]] > 0) inside++;
    if (inside === 0 || inside === 8) continue;
    const cellMiddle = advance(positionOf(lumen, cell), [1, 1, 1], stepMm / 2);
    const stepsFromEdge = side / 2 - distanceBetween(cellMiddle, origin) / stepMm;
    if (stepsFromEdge < 1.5) continue;
    patches.push(patchIn(lumen, cell, stepsFromEdge < 3));
    cells.push(cell);
  }
  const links = linkPatches(patches, cells, stepMm);
  const [curvatures, squares, weights] = [0, 1, 2].map(() => new Float64Array(patches.length));
  function add(patch: number, { lengthMm, curvature }: Link): void {
    weights[patch] += lengthMm;
    squares[patch] += ((curvature * curvature - squares[patch]) * lengthMm) / weights[patch];
    curvatures[patch] += ((curvature - curvatures[patch]) * lengthMm) / weights[patch];
  }
  for (const link of links) {
    add(link.a, link);
    add(link.b, link);
  }
  // By Euler's formula, curvature swings about its mean as a sine of the direction.
  const creases = curvatures.map((mean, i) => mean - Math.sqrt(Math.max(0, 2 * (squares[i] - mean * mean))));
  return { patches, links, stepMm, curvatures, creases };
}

/** Smooths a value of each patch along the wall, with a standard deviation of about `mm`. */
export function smoothOnWall(
  { patches, links, stepMm }: Wall,
  values: Float64Array,
  mm: number,
): Float64Array {
  // One full round spreads a value evenly over a disc.
  const wanted = (mm / ((linkSteps * stepMm) / 2)) ** 2;
  const rounds = Math.ceil(wanted);
  const [areas, reaches] = [0, 1].map(() => Float64Array.from(patches, ({ areaMm2 }) => areaMm2));
  for (const { a, b } of links) {
    reaches[a] += areas[b];
    reaches[b] += areas[a];
  }
  for (let round = 0; round < rounds; round++) {
    const next = values.slice();
    for (const { a, b } of links) {
      const flow = ((values[b] - values[a]) * wanted) / rounds;
      next[a] += (flow * areas[b]) / reaches[a];
      next[b] -= (flow * areas[a]) / reaches[b];
    }
    values = next;
  }
  return values;
}
