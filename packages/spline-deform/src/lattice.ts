import type { Vec3 } from '@tomokit/volume';

const pole = Math.sqrt(3) - 2;

/** The B-spline coefficient, `k` nodes on, of a sequence that is 1 up to node 0 and 0 after it. */
function stepCoefficient(k: number): number {
  const tail = Math.sqrt(3) / (1 - pole);
  return k > 0 ? tail * pole ** k : 1 - tail * pole ** (1 - k);
}

/** Past this many nodes the ripple of the step is below 10⁻¹⁰. */
const reach = 20;
const stepCoefficients = Float64Array.from({ length: 2 * reach + 4 }, (_, i) =>
  stepCoefficient(i - reach - 1),
);

/**
 * Turns a lattice coordinate, at `weights[0]`, into the weight of each of `side` nodes. That is the difference
 * of two steps, each the interpolating cubic spline of the sequence that `stepCoefficient` describes.
 */
function weigh(weights: Float64Array, side: number): void {
  const coordinate = weights[0];
  let before = 0;
  for (let node = 0; node < side - 1; node++) {
    const position = Math.min(Math.max(coordinate - node, -reach), reach) + reach;
    const at = position | 0;
    const t = position - at;
    const s = 1 - t;
    const step =
      (stepCoefficients[at] * s * s * s +
        stepCoefficients[at + 1] * (4 - 3 * t * t * (1 + s)) +
        stepCoefficients[at + 2] * (4 - 3 * s * s * (1 + t)) +
        stepCoefficients[at + 3] * t * t * t) /
      6;
    weights[node] = step - before;
    before = step;
  }
  weights[side - 1] = 1 - before;
}

/**
 * The weights of three nodes, at 0, 1 and 2, in an interpolating cubic spline whose end nodes repeat outward.
 * They are those of SciPy's `map_coordinates` with `order=3, mode='nearest'`.
 */
export function splineWeights(coordinate: number): [number, number, number] {
  const weights = Float64Array.of(coordinate, 0, 0);
  weigh(weights, 3);
  return [weights[0], weights[1], weights[2]];
}

/** How many nodes a lattice of these vectors has along each axis. */
export const latticeSide = ({ length }: readonly number[]): number => Math.round(Math.cbrt(length / 3));

/**
 * Takes a lattice's displacement off each x, y, z offset from its middle, in place. The lattice spans
 * `extentMm`, and its vectors are listed with x fastest. A patch has thousands of points, so none allocates.
 */
export function subtractDisplacements(offsets: Float64Array, nodes: readonly number[], extentMm: Vec3): void {
  const side = latticeSide(nodes);
  const along = [new Float64Array(side), new Float64Array(side), new Float64Array(side)];
  const [alongX, alongY, alongZ] = along;
  for (let point = 0; point < offsets.length; point += 3) {
    for (let axis = 0; axis < 3; axis++) {
      along[axis][0] = (side - 1) * (0.5 + offsets[point + axis] / extentMm[axis]);
      weigh(along[axis], side);
    }
    let x = 0;
    let y = 0;
    let z = 0;
    for (let k = 0, at = 0; k < side; k++)
      for (let j = 0; j < side; j++) {
        const row = alongY[j] * alongZ[k];
        for (let i = 0; i < side; i++, at += 3) {
          const weight = alongX[i] * row;
          x += weight * nodes[at];
          y += weight * nodes[at + 1];
          z += weight * nodes[at + 2];
        }
      }
    offsets[point] -= x;
    offsets[point + 1] -= y;
    offsets[point + 2] -= z;
  }
}
