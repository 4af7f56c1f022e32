import { createGrid, labelMapOn, scalingAffine, volumeOn } from '@tomokit/volume';
import { decode } from 'fast-png';
import { expect, it } from 'vitest';
import { renderOrganGallery, renderPatchGallery } from '../src/index.js';

it('draws a patch with its label round the same voxel, and escapes its text', () => {
  const grid = createGrid({ size: [4, 4, 4], affine: scalingAffine([1, 1, 1]), space: 'RAS' });
  // The rightmost, most anterior and lowest voxel.
  const data = new Uint8Array(64).fill(1, 15, 16);
  const patch = { image: volumeOn(grid, data), label: labelMapOn(grid, data) };
  const html = renderPatchGallery([{ ...patch, caption: '<b>', parameters: { zoom: 1.25 } }], ['One patch']);
  expect(html).not.toContain('<b>');
  expect(html).toContain('{&#34;zoom&#34;:1.25}');

  const png = decode(Buffer.from(/base64,([^"]+)/.exec(html)[1], 'base64'));
  const colourAt = (x, y) => [...png.data.subarray(3 * (y * png.width + x)).subarray(0, 3)].join();
  for (const [left, top] of [
    [0, 0],
    [100, 72],
    [200, 72],
  ]) {
    const row = [12, 23, 24].map((x) => colourAt(left + x, top + 12));
    expect(row).toEqual(['255,255,255', '255,176,0', '0,0,0']);
  }
});

it("draws a cloud above its queries, each in the colour of its organ's key", () => {
  // The rightmost, most anterior and lowest place.
  const corner = Float32Array.of(1, 1, -1);
  const sample = { positions: corner, queries: corner, labels: [2], caption: 'a', parameters: {} };
  const html = renderOrganGallery([sample], ['background', 'liver', '<i>'], []);
  expect(html).not.toContain('<i>');
  const key = [...html.matchAll(/rgb\((.+?)\)/g)].at(-1)[1];
  const png = decode(Buffer.from(/base64,([^"]+)/.exec(html)[1], 'base64'));
  const colourAt = (x, y) => [...png.data.subarray(3 * (y * png.width + x)).subarray(0, 3)].join();
  for (const [x, y] of [
    [0, 0],
    [172, 167],
    [344, 167],
  ])
    expect([colourAt(x, y), colourAt(x, y + 172), colourAt(x + 1, y)]).toEqual(['255,255,255', key, '0,0,0']);
});
