import {
  type CropOptions,
  type Grid,
  type LabelMap,
  type Volume,
  type VoxelArray,
  cropVolume,
  multiplyAffines,
  perAxis,
  scalingAffine,
  voxelCount,
} from '@tomokit/volume';
import { checkGrid, checkVolume, clamp, zerosLike } from '@tomokit/volume/internal';

/** A box of voxels. */
export type Box = Omit<CropOptions, 'fill'>;

/** A scan or a label map that is kept elsewhere, such as on disk. */
export interface VolumeReader<Voxels extends Volume | LabelMap = Volume> extends Grid {
  readonly kind: Voxels['kind'];
  /** As `cropVolume`, for a box within the scan. */
  crop(box: Box): Voxels;
}

/** A volume, or its reader. */
export type Readable<Voxels extends Volume | LabelMap = Volume | LabelMap> = Voxels | VolumeReader<Voxels>;

/**
 * The reader of a volume whose values are in `array`, such as a training cache's. It does not hold on to `like`,
 * and a crop reads only the rows that cross its box.
 */
export function volumeReader<Voxels extends Volume | LabelMap>(
  like: Grid & Pick<Voxels, 'kind'>,
  array: { read(start: number, end: number, spent?: VoxelArray): VoxelArray },
): VolumeReader<Voxels> {
  checkGrid(like, 'the volume');
  const { kind, size, affine } = like;
  const [width, height] = size;
  function crop({ start, size: box }: Box): Voxels {
    let [data, rows]: (VoxelArray | undefined)[] = [];
    for (let z = 0, to = 0; z < box[2]; z++) {
      const first = ((start[2] + z) * height + start[1]) * width + start[0];
      rows = array.read(first, first + (box[1] - 1) * width + box[0], rows);
      data ??= zerosLike(rows, voxelCount({ size: box }));
      for (let from = 0; from < rows.length; from += width, to += box[0])
        data.set(rows.subarray(from, from + box[0]), to);
    }
    return {
      kind,
      data,
      size: box,
      affine: multiplyAffines(affine, scalingAffine([1, 1, 1], start)),
    } as Voxels;
  }
  return { kind, size, affine, crop };
}

const isReader = <Voxels extends Volume | LabelMap>(given: Readable<Voxels>): given is VolumeReader<Voxels> =>
  'crop' in Object(given);

export function checkReadable(scan: Readable, name: string): void {
  if (isReader(scan)) checkGrid(scan, name);
  else checkVolume(scan, name);
}

/** The part of a box that lies in a grid, or else the nearest voxels that do. */
export function confine({ start, size }: Box, grid: Grid): Box {
  const within = (index: number, axis: number): number => clamp(index, 0, grid.size[axis] - 1);
  const first = perAxis((axis) => within(start[axis], axis));
  return {
    start: first,
    size: perAxis((axis) => within(start[axis] + size[axis] - 1, axis) + 1 - first[axis]),
  };
}

/** A box of a volume or of its reader, with 0 beyond the scan. */
export function cropPatch<Voxels extends Volume | LabelMap>(scan: Readable<Voxels>, box: Box): Voxels {
  checkReadable(scan, 'the scan');
  if (!isReader(scan)) return cropVolume(scan, { ...box, fill: 0 });
  const inside = confine(box, scan);
  const part = scan.crop(inside);
  if (
    inside.size.every((length, axis) => length === box.size[axis] && inside.start[axis] === box.start[axis])
  )
    return part;
  return cropVolume(part, {
    start: perAxis((axis) => box.start[axis] - inside.start[axis]),
    size: box.size,
    fill: 0,
  });
}
