import { expect, it } from 'vitest';
import { lookOf } from '../src/display/windows.js';

it('reaches white in the projection of a CT that was stored in a soft-tissue window', () => {
  const { isCt, projection } = lookOf(Float32Array.from({ length: 401 }, (_, i) => i - 160));
  expect([isCt, projection.level + projection.width / 2]).toEqual([true, 240]);
});
