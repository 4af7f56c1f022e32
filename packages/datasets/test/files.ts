import { join } from 'node:path';
import { scratchFolder } from '@tomokit/testing';
import { createLabelMap, scalingAffine } from '@tomokit/volume';
import { writeVolume } from '@tomokit/volume-io/node';
import { writeFileAtomically } from '@tomokit/volume/node/internal';

/** A line of voxels along x, 2 mm apart from x = 10. */
export const row = (values, step = 2, origin = 10) =>
  createLabelMap(Uint8Array.from(values), {
    size: [values.length, 1, 1],
    affine: scalingAffine([step, 2, 2], [origin, 0, 0]),
    space: 'RAS',
  });

/** A Slicer segmentation on that line. Each layer is its voxels and its segments' names, from label 1. */
export function segmentation(layers, origin = 10) {
  const { length } = layers[0][0];
  const fields = layers
    .flatMap(([, names], layer) => names.map((name, i) => ({ Name: name, LabelValue: i + 1, Layer: layer })))
    .flatMap((segment, n) => Object.entries(segment).map(([key, value]) => `Segment${n}_${key}:=${value}`));
  const list = (text) => (layers.length > 1 ? `${text} ` : '');
  const header = [
    'NRRD0004',
    'type: unsigned char',
    `dimension: ${layers.length > 1 ? 4 : 3}`,
    'space: left-posterior-superior',
    `sizes: ${list(layers.length)}${length} 1 1`,
    `space directions: ${list('none')}(-2,0,0) (0,-2,0) (0,0,2)`,
    `kinds: ${list('list')}domain domain domain`,
    'encoding: raw',
    `space origin: (${-origin},0,0)`,
    ...fields,
  ];
  const voxels = layers[0][0].flatMap((_, i) => layers.map(([values]) => values[i]));
  return Buffer.concat([Buffer.from(`${header.join('\n')}\n\n`), Buffer.from(voxels)]);
}

/** Writes volumes, text, bytes and JSON into a new folder, and gives a function for paths in it. */
export async function folderWith(files) {
  const folder = scratchFolder();
  for (const [name, content] of Object.entries(files)) {
    const isPlain = typeof content === 'string' || content instanceof Uint8Array;
    if (content.kind) await writeVolume(join(folder, name), content);
    else await writeFileAtomically(join(folder, name), isPlain ? content : JSON.stringify(content));
  }
  return (name = '') => join(folder, name);
}
