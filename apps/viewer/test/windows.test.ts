import { expect, it } from 'vitest';
import { lookOf } from '../src/display/windows.js';

it('brightens the projection of a CT that was stored in a soft-tissue window', () => {
  const { isCt, projection } = lookOf(Float32Array.from({ length: 401 }, (_, i) => i - 160));
  expect(isCt).toBe(true);
  expect(projection.level).toBeLessThan(240);
});
