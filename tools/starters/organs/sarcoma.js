// The sarcoma CTs: limbs, hips and shoulders with none of the organs.
import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import * as tf from '@tensorflow/tfjs-core';
import { resampleAffine, volumeToTensor } from '@tomokit/ops3d';
import { perAxis, scalingAffine, spacingMm, toClosestRas, volumeOn, voxelCount } from '@tomokit/volume';
import { writeFileAtomically } from '@tomokit/volume/node/internal';

const [voxelMm, airHu] = [3, -1000];

/** Writes the first channel of a little-endian 4D NIfTI-1 file, which is the CT. */
export async function writeFirstChannel(path, source) {
  const bytes = gunzipSync(readFileSync(source));
  const [dim, voxOffset] = [40, 108];
  const [start, channels] = [bytes.readFloatLE(voxOffset), bytes.readInt16LE(dim + 8)];
  bytes.writeInt16LE(3, dim);
  bytes.writeInt16LE(1, dim + 8);
  await writeFileAtomically(path, bytes.subarray(0, start + (bytes.length - start) / channels));
}

/** Stacks small scans in pairs, as two legs lie. Apart they would take most steps, as an epoch takes each case once. */
export function mosaic(given) {
  const pieces = given.map(toClosestRas).map((scan) => {
    const scale = perAxis((axis) => voxelMm / spacingMm(scan.affine)[axis]);
    const size = perAxis((axis) => Math.floor((scan.size[axis] - 1) / scale[axis]) + 1);
    const options = { affine: scalingAffine(scale), size, outside: 'clamp' };
    return { size, data: tf.tidy(() => resampleAffine(volumeToTensor(scan), options).dataSync()) };
  });
  pieces.sort((a, b) => a.size[2] - b.size[2]);
  const [half, ny] = [0, 1].map((axis) => Math.max(...pieces.map(({ size }) => size[axis])));
  const heights = pieces.filter((_, i) => i % 2 === 0).map(({ size }) => size[2]);
  const size = [2 * half, ny, heights.reduce((sum, height) => sum + height)];
  const data = new Int16Array(voxelCount({ size })).fill(airHu);
  for (let i = 0, z0 = 0; i < pieces.length; z0 += i % 2 ? heights[i >> 1] : 0, i++) {
    const [px, py] = pieces[i].size;
    const [x0, y0] = [i % 2 ? half : half - px, (ny - py) >> 1];
    for (let row = 0; row < py * heights[i >> 1]; row++) {
      const start = x0 + size[0] * (y0 + (row % py) + ny * (z0 + Math.floor(row / py)));
      data.set(pieces[i].data.subarray(px * row, px * (row + 1)), start);
    }
  }
  return volumeOn({ size, affine: scalingAffine([voxelMm, voxelMm, voxelMm]) }, data);
}
