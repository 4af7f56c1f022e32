import { type Vec3, distanceBetween, perAxis } from '@tomokit/volume';
import { positionOf, side, strides } from './cube.js';
import { type Lumen, reachMm } from './lumen.js';
import { advance, dot, minus } from './vectors.js';

/** A small piece of the wall of the blood. */
export interface Patch {
  readonly position: Vec3;
  /** Outwards. */
  readonly normal: Vec3;
  readonly areaMm2: number;
  /** How far it is through the blood to the opposite wall. */
  readonly thicknessMm: number;
  /** It is where the cube ends, so on an artery. */
  readonly isFar: boolean;
  /** The mean of its links', in 1/mm. */
  curvature: number;
}

/** Joins two patches that are near each other. */
export interface Link {
  readonly a: number;
  readonly b: number;
  /** Its share of the length of a line on the wall that parts the two. */
  readonly lengthMm: number;
  /** From one to the other, in 1/mm: below 0 across a crease. */
  readonly curvature: number;
}

export interface Wall {
  readonly patches: readonly Patch[];
  readonly links: readonly Link[];
}

/** Links reach this many steps, in every direction, so that a line's length does not depend on its course. */
const linkSteps = 1.9;
const thickestMm = 6;

const cornerOf = (bits: number): number =>
  (bits & 1) + ((bits >> 1) & 1) * strides[1] + (bits >> 2) * strides[2];

/** The patch in the cell between eight samples: at the mean of where the wall crosses the cell's edges. */
function patchIn(lumen: Lumen, cell: number, isFar: boolean): Patch {
  const { values, stepMm } = lumen;
  let total: Vec3 = [0, 0, 0];
  let count = 0;
  for (let bits = 0; bits < 8; bits++)
    for (let axis = 0; axis < 3; axis++) {
      const from = cell + cornerOf(bits);
      const to = from + strides[axis];
      if ((bits >> axis) & 1 || values[from] > 0 === values[to] > 0) continue;
      const share = values[from] / (values[from] - values[to]);
      total = perAxis((own) => total[own] + (own === axis ? share : (bits >> own) & 1));
      count++;
    }
  const position = advance(positionOf(lumen, cell), total, stepMm / count);
  const fall = perAxis((axis) => {
    const way = perAxis((own) => Number(own === axis));
    return lumen.at(advance(position, way, -stepMm)) - lumen.at(advance(position, way, stepMm));
  });
  const normal = advance([0, 0, 0], fall, 1 / (Math.sqrt(dot(fall, fall)) || 1));
  // A slanted wall passes through more cells.
  const areaMm2 = stepMm ** 2 / Math.max(1, Math.abs(normal[0]) + Math.abs(normal[1]) + Math.abs(normal[2]));
  const thicknessMm = reachMm(lumen, position, minus([0, 0, 0], normal), thickestMm);
  return { position, normal, areaMm2, thicknessMm, isFar, curvature: 0 };
}

function linkPatches(patches: Patch[], cells: number[], stepMm: number): Link[] {
  const patchOf = new Int32Array(side ** 3 + 3 * strides[2]).fill(-1);
  cells.forEach((cell, index) => (patchOf[cell] = index));
  const steps = [-2, -1, 0, 1, 2];
  const later = steps
    .flatMap((z) => steps.flatMap((y) => steps.map((x) => x + y * strides[1] + z * strides[2])))
    .filter((offset) => offset > 0);
  const linkMm = linkSteps * stepMm;
  const links: Link[] = [];
  cells.forEach((cell, a) => {
    for (const offset of later) {
      const b = patchOf[cell + offset];
      if (b < 0) continue;
      const gapMm = distanceBetween(patches[a].position, patches[b].position);
      if (gapMm > linkMm) continue;
      const turn = dot(
        minus(patches[b].normal, patches[a].normal),
        minus(patches[b].position, patches[a].position),
      );
      // By Crofton's formula, the pairs that a line parts weigh two thirds of its length times linkMm³.
      const lengthMm = (1.5 * patches[a].areaMm2 * patches[b].areaMm2) / linkMm ** 3;
      links.push({ a, b, lengthMm, curvature: turn / (gapMm ** 2 + (0.1 * stepMm) ** 2) });
    }
  });
  return links;
}

/** The wall of the blood within the cube's inscribed ball, as a graph. */
export function findWall(lumen: Lumen): Wall {
  const { values, stepMm, centre } = lumen;
  const corners = Int32Array.from({ length: 8 }, (_, bits) => cornerOf(bits));
  const patches: Patch[] = [];
  const cells: number[] = [];
  for (let cell = 0; cell + corners[7] < values.length; cell++) {
    let inside = 0;
    for (let bits = 0; bits < 8; bits++) if (values[cell + corners[bits]] > 0) inside++;
    if (inside === 0 || inside === 8) continue;
    const cellMiddle = advance(positionOf(lumen, cell), [1, 1, 1], stepMm / 2);
    const stepsFromEdge = side / 2 - distanceBetween(cellMiddle, centre) / stepMm;
    if (stepsFromEdge < 1.5) continue;
    patches.push(patchIn(lumen, cell, stepsFromEdge < 3));
    cells.push(cell);
  }
  const links = linkPatches(patches, cells, stepMm);
  const weights = new Float64Array(patches.length);
  for (const { a, b, lengthMm, curvature } of links)
    for (const end of [a, b]) {
      weights[end] += lengthMm;
      patches[end].curvature += ((curvature - patches[end].curvature) * lengthMm) / weights[end];
    }
  return { patches, links };
}
