import type { Arithmetic } from './formula.js';
import type { Neighbours } from './stencil.js';

const steps = [
  [1, 0, 0],
  [0, 1, 0],
  [0, 0, 1],
] as const;

/** The values before and after a voxel, along x, y and z. */
export const eitherSide = <V>(at: Neighbours<V>): [before: V, after: V][] =>
  steps.map(([x, y, z]) => [at(-x, -y, -z), at(x, y, z)]);

/** The first and second derivatives at a voxel. */
export interface LocalShape<V> {
  /** Twice the gradient. */
  readonly differences: V[];
  /** The Hessian's xx, yy and zz. */
  readonly seconds: V[];
  /** Its xy, xz and yz. */
  readonly mixed: V[];
}

/** Central differences in voxel units, for use in a stencil. */
export function localShape<V>({ constant, add, sub, mul }: Arithmetic<V>, at: Neighbours<V>): LocalShape<V> {
  const [sides, here] = [eitherSide(at), at(0, 0, 0)];
  const across = (corner: (a: number, b: number) => V): V =>
    mul(constant(0.25), sub(sub(corner(1, 1), corner(1, -1)), sub(corner(-1, 1), corner(-1, -1))));
  return {
    differences: sides.map(([before, after]) => sub(after, before)),
    seconds: sides.map(([before, after]) => add(sub(after, here), sub(before, here))),
    mixed: [across((x, y) => at(x, y, 0)), across((x, z) => at(x, 0, z)), across((y, z) => at(0, y, z))],
  };
}
