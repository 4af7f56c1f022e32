import type { Vec3 } from '@tomokit/volume';

export const origin: Vec3 = [0, 0, 0];

export const dot = (a: Vec3, b: Vec3): number => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];

export const cross = (a: Vec3, b: Vec3): Vec3 => [
  a[1] * b[2] - a[2] * b[1],
  a[2] * b[0] - a[0] * b[2],
  a[0] * b[1] - a[1] * b[0],
];

export const advance = (from: Vec3, way: Vec3, by: number): Vec3 => [
  from[0] + by * way[0],
  from[1] + by * way[1],
  from[2] + by * way[2],
];

export const minus = (a: Vec3, b: Vec3): Vec3 => advance(a, b, -1);

/** A vector of no length gives the x axis. */
export const unit = (way: Vec3): Vec3 =>
  dot(way, way) > 0 ? advance(origin, way, 1 / Math.sqrt(dot(way, way))) : [1, 0, 0];

/** The point at this share of the way from `a` to `b`. */
export const between = (a: Vec3, b: Vec3, share: number): Vec3 => advance(a, minus(b, a), share);

export const clamp = (value: number, low: number, high: number): number =>
  value < low ? low : value > high ? high : value;

export function sum<Item>(items: readonly Item[], value: (item: Item, index: number) => number): number {
  let total = 0;
  for (let i = 0; i < items.length; i++) total += value(items[i], i);
  return total;
}

export function weightedMean(points: readonly Vec3[], weights: readonly number[]): Vec3 {
  const total = sum(weights, (weight) => weight);
  return points.reduce((mean, point, i) => advance(mean, point, weights[i] / total), origin);
}

/** The first item with the greatest value. There must be one. */
export function greatest<Item>(items: readonly Item[], value: (item: Item) => number): Item {
  const values = items.map(value);
  return items[values.reduce((best, own, index) => (own > values[best] ? index : best), 0)];
}
