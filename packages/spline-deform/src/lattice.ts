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

/** The interpolating cubic spline of the step sequence that `stepCoefficient` describes. */
function step(coordinate: number): number {
  const position = Math.min(Math.max(coordinate, -reach), reach) + reach;
  const at = Math.floor(position);
  const t = position - at;
  const s = 1 - t;
  return (
    (stepCoefficients[at] * s * s * s +
      stepCoefficients[at + 1] * (4 - 3 * t * t * (1 + s)) +
      stepCoefficients[at + 2] * (4 - 3 * s * s * (1 + t)) +
      stepCoefficients[at + 3] * t * t * t) /
    6
  );
}

/**
 * The weights of three nodes, at 0, 1 and 2, in an interpolating cubic spline whose end nodes repeat outward.
 * They are those of SciPy's `map_coordinates` with `order=3, mode='nearest'`.
 */
export function splineWeights(coordinate: number): [number, number, number] {
  const first = step(coordinate);
  const last = step(2 - coordinate);
  return [first, 1 - first - last, last];
}

function latticeWeights(coordinate: number, side: number): number[] {
  if (side === 3) return splineWeights(coordinate);
  const upTo = (node: number) => (node < 0 ? 0 : node === side - 1 ? 1 : step(coordinate - node));
  return Array.from({ length: side }, (_, node) => upTo(node) - upTo(node - 1));
}

/** How many nodes a lattice of these vectors has along each axis. */
export const latticeSide = ({ length }: readonly number[]): number => Math.round(Math.cbrt(length / 3));

/** The displacement at lattice coordinates (u, v, w), from `side`³ vectors listed with x fastest. */
export function displacementAt(
  nodes: readonly number[],
  side: number,
  u: number,
  v: number,
  w: number,
): [number, number, number] {
  const alongX = latticeWeights(u, side);
  const alongY = latticeWeights(v, side);
  const alongZ = latticeWeights(w, side);
  let x = 0;
  let y = 0;
  let z = 0;
  for (let k = 0, at = 0; k < side; k++)
    for (let j = 0; j < side; j++)
      for (let i = 0; i < side; i++, at += 3) {
        const weight = alongX[i] * alongY[j] * alongZ[k];
        x += weight * nodes[at];
        y += weight * nodes[at + 1];
        z += weight * nodes[at + 2];
      }
  return [x, y, z];
}
