import type { WorldPoint } from '@tomokit/volume';

export type Space = 'RAS' | 'LPS';

/** A point of `space` in RAS millimetres. `scale` is the length of its unit. */
export function inRas([x, y, z]: readonly number[], space: Space, scale = 1): WorldPoint {
  const across = space === 'LPS' ? -scale : scale;
  // Adding 0 turns −0 into 0.
  return [across * x + 0, across * y + 0, scale * z];
}
