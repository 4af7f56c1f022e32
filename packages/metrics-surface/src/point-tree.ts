const leafSize = 24;

/**
 * A k-d tree for distances to a surface. Unlike a distance transform it is exact on a sheared grid,
 * and a stray voxel far from an organ adds one point to it, not a scan's worth of voxels.
 */
export class PointTree {
  readonly #points: Float64Array;
  /** For each node: its least x, y and z, then its greatest. */
  readonly #boxes: number[] = [];
  /** For each node: the start and end of its points, and its second child (0 in a leaf). The first follows it. */
  readonly #nodes: number[] = [];
  readonly #pending = new Int32Array(256);
  /** Queries come in scan order, so the last answer is a good first guess. */
  #nearest = 0;

  /** `points` holds x, y, z of at least one point. */
  constructor(points: Float64Array) {
    this.#points = points.slice();
    this.#split(0, points.length);
  }

  /**
   * The squared distance to the nearest point. The search stops at any point within `enough`, and does not
   * look beyond `limit` (both squared). In those cases the result is not exact, but on the right side of the
   * bound.
   */
  squaredDistance(x: number, y: number, z: number, enough = 0, limit = Infinity): number {
    const points = this.#points;
    const nodes = this.#nodes;
    const pending = this.#pending;
    let best = squaredDistanceTo(points, this.#nearest, x, y, z);
    pending[0] = 0;
    for (let count = 1; count > 0 && best > enough;) {
      const node = pending[--count];
      const gap = this.#squaredGap(node, x, y, z);
      if (gap >= best || gap > limit) continue;
      const second = nodes[3 * node + 2];
      if (second !== 0) {
        const firstIsNearer = this.#squaredGap(node + 1, x, y, z) < this.#squaredGap(second, x, y, z);
        pending[count++] = firstIsNearer ? second : node + 1;
        pending[count++] = firstIsNearer ? node + 1 : second;
        continue;
      }
      for (let i = nodes[3 * node], end = nodes[3 * node + 1]; i < end; i += 3) {
        const squared = squaredDistanceTo(points, i, x, y, z);
        if (squared >= best) continue;
        best = squared;
        this.#nearest = i;
      }
    }
    return best;
  }

  #squaredGap(node: number, x: number, y: number, z: number): number {
    const boxes = this.#boxes;
    const at = 6 * node;
    return (
      gapTo(boxes[at], boxes[at + 3], x) ** 2 +
      gapTo(boxes[at + 1], boxes[at + 4], y) ** 2 +
      gapTo(boxes[at + 2], boxes[at + 5], z) ** 2
    );
  }

  /** Halves the longest side: on a voxel lattice that keeps the tree shallow without sorting. */
  #split(start: number, end: number): number {
    const node = this.#nodes.length / 3;
    const box = boxOf(this.#points, start, end);
    this.#boxes.push(...box);
    this.#nodes.push(start, end, 0);
    if (end - start <= 3 * leafSize) return node;
    const sides = [box[3] - box[0], box[4] - box[1], box[5] - box[2]];
    const axis = sides.indexOf(Math.max(...sides));
    const middle = partition(this.#points, start, end, axis, box[axis] + sides[axis] / 2);
    this.#split(start, middle);
    this.#nodes[3 * node + 2] = this.#split(middle, end);
    return node;
  }
}

function gapTo(low: number, high: number, value: number): number {
  return value < low ? low - value : value > high ? value - high : 0;
}

function squaredDistanceTo(points: Float64Array, i: number, x: number, y: number, z: number): number {
  return (points[i] - x) ** 2 + (points[i + 1] - y) ** 2 + (points[i + 2] - z) ** 2;
}

function boxOf(points: Float64Array, start: number, end: number): number[] {
  const box = [0, 0, 0, 0, 0, 0];
  for (let axis = 0; axis < 3; axis++) {
    let low = Infinity;
    let high = -Infinity;
    for (let i = start + axis; i < end; i += 3) {
      if (points[i] < low) low = points[i];
      if (points[i] > high) high = points[i];
    }
    box[axis] = low;
    box[3 + axis] = high;
  }
  return box;
}

/** Moves the points below `cut` to the front, and returns where the others start. */
function partition(points: Float64Array, start: number, end: number, axis: number, cut: number): number {
  let middle = start;
  for (let i = start; i < end; i += 3) {
    if (points[i + axis] >= cut) continue;
    for (let k = 0; k < 3; k++) {
      const moved = points[middle + k];
      points[middle + k] = points[i + k];
      points[i + k] = moved;
    }
    middle += 3;
  }
  return middle;
}
