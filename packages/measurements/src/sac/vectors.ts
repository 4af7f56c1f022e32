import type { Vec3 } from '@tomokit/volume';

export const dot = (a: Vec3, b: Vec3): number => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];

export const advance = (from: Vec3, way: Vec3, by: number): Vec3 => [
  from[0] + by * way[0],
  from[1] + by * way[1],
  from[2] + by * way[2],
];

export const minus = (a: Vec3, b: Vec3): Vec3 => advance(a, b, -1);

/** The point at this share of the way from `a` to `b`. */
export const between = (a: Vec3, b: Vec3, share: number): Vec3 => advance(a, minus(b, a), share);

export function sum<Item>(items: readonly Item[], value: (item: Item, index: number) => number): number {
  return items.reduce((total, item, index) => total + value(item, index), 0);
}

/** The first item with the greatest value. There must be one. */
export function greatest<Item>(items: readonly Item[], value: (item: Item) => number): Item {
  const values = items.map(value);
  return items[values.reduce((best, own, index) => (own > values[best] ? index : best), 0)];
}
