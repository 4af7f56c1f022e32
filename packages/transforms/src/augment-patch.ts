import { takeValues } from '@tomokit/ops3d/internal';
import { type Box, type Readable, type Warp, cropPatch, warpPatch } from '@tomokit/spline-deform';
import {
  type LabelMap,
  type Volume,
  TomokitError,
  assertSameGrid,
  createRandom,
  labelMapOn,
  multiplyAffines,
  scalingAffine,
  volumeOn,
} from '@tomokit/volume';
import { checkList, checkOptions, checkVolume, wrongArgument, zerosLike } from '@tomokit/volume/internal';
import type { Augmentation } from './augmentation.js';
import { cropFieldOfView, drawFieldOfView } from './field-of-view.js';
import { applyIntensityStep } from './intensity.js';

/** A scan's channels and its labels, all on one grid. */
export interface Subject<Image = Volume, Labels = LabelMap> {
  readonly channels: readonly Image[];
  readonly labels: Labels;
}

/** A `Subject` whose volumes are in memory, or are read on demand through a `VolumeReader`. */
export type ReadableSubject = Subject<Readable<Volume>, Readable<LabelMap>>;

/** The voxels in reverse order along `axes`, such as `'xz'`. The grid stays, so the anatomy is mirrored. */
export function mirrorVolume<Voxels extends Volume | LabelMap>(volume: Voxels, axes: string): Voxels {
  checkVolume(volume, 'the volume');
  const [nx, ny, nz] = volume.size;
  const [alongX, alongY, alongZ] = [...'xyz'].map((axis) => axes.includes(axis));
  const data = zerosLike(volume.data, volume.data.length);
  const from = volume.data;
  for (let z = 0, at = 0; z < nz; z++)
    for (let y = 0; y < ny; y++, at += nx) {
      const row = nx * ((alongY ? ny - 1 - y : y) + ny * (alongZ ? nz - 1 - z : z));
      if (alongX) for (let x = 0; x < nx; x++) data[at + x] = from[row + nx - 1 - x];
      else data.set(from.subarray(row, row + nx), at);
    }
  return { ...volume, data };
}

async function readWarped({ channels, labels }: ReadableSubject, box: Box, warp: Warp): Promise<Subject> {
  const grid = {
    size: box.size,
    affine: multiplyAffines(labels.affine, scalingAffine([1, 1, 1], box.start)),
  };
  const [map, ...images] = await Promise.all(warpPatch([labels, ...channels], grid, warp).map(takeValues));
  const data = zerosLike(cropPatch(labels, { start: [0, 0, 0], size: [1, 1, 1] }).data, map.length);
  data.set(map);
  return { channels: images.map((values) => volumeOn(grid, values)), labels: labelMapOn(grid, data) };
}

function checkSubject(subject: ReadableSubject): void {
  if (!subject?.channels || !subject.labels)
    throw wrongArgument(subject, 'the subject', '{ channels, labels }');
  checkList(subject.channels, 'channels');
  if (subject.labels.kind !== 'labels')
    throw wrongArgument(subject.labels, 'labels', 'a label map, as from readLabelMap');
  for (const channel of subject.channels) assertSameGrid(channel, subject.labels);
}

/**
 * Reads a box of a subject's voxels, with 0 beyond the scan, and applies what `drawAugmentation` drew.
 * Rotation, scale and spline take one resampling together, and none if none was drawn.
 */
export async function augmentPatch(
  subject: ReadableSubject,
  box: Box,
  augmentation: Augmentation = {},
): Promise<Subject<Volume<Float32Array>>> {
  checkSubject(subject);
  checkOptions(box, '{ start, size }');
  const { warp, intensity, fieldOfViewSeed, mirror, ...others } = augmentation;
  if (Object.keys(others).length > 0 || typeof (mirror ?? '') !== 'string')
    throw wrongArgument(augmentation, 'the augmentation', 'what drawAugmentation gives');
  if (intensity && intensity.length !== subject.channels.length) {
    const counts = `${intensity.length} channels, but the subject has ${subject.channels.length}`;
    throw new TomokitError('bad-argument', `the augmentation was drawn for ${counts}`);
  }
  const { channels, labels } = warp
    ? await readWarped(subject, box, warp)
    : {
        channels: subject.channels.map((channel) => cropPatch(channel, box)),
        labels: cropPatch(subject.labels, box),
      };
  const view =
    fieldOfViewSeed === undefined ? undefined : drawFieldOfView(createRandom(fieldOfViewSeed), box.size);
  function finish<Voxels extends Volume | LabelMap>(volume: Voxels): Voxels {
    const seen = view ? cropFieldOfView(volume, view) : volume;
    return mirror ? mirrorVolume(seen, mirror) : seen;
  }
  const changed = channels.map(async ({ data }, channel) => {
    let image = volumeOn(labels, data instanceof Float32Array ? data : new Float32Array(data));
    for (const step of intensity?.[channel] ?? []) image = await applyIntensityStep(image, step, { labels });
    return finish(image);
  });
  return { channels: await Promise.all(changed), labels: finish(labels) };
}
