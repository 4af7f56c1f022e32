import { type LabelMap, type Volume, type VoxelArray, perAxis } from '@tomokit/volume';
import { checkVolume } from '@tomokit/volume/internal';
import { type DataTypeName, dataTypeOfArray } from '../data-types.js';
import { directionsOfGrid, gridOfAxes } from '../geometry.js';
import { notOneVolume } from '../header.js';
import { volumeOfArray } from './arrays.js';

/** ITK-Wasm's `Image`: in LPS, with the direction matrix row by row. */
export interface ItkImage {
  imageType: { dimension: 3; componentType: DataTypeName; pixelType: 'Scalar'; components: 1 };
  name: string;
  origin: number[];
  spacing: number[];
  direction: Float64Array;
  size: number[];
  metadata: Map<string, never>;
  data: VoxelArray;
}

/** Converts a volume to an ITK-Wasm `Image`, in LPS. The data is shared, not copied. */
export function toItkImage(volume: Volume | LabelMap): ItkImage {
  checkVolume(volume, 'the volume');
  const { directions, spacing, origin } = directionsOfGrid(volume, 'LPS');
  const { data, size } = volume;
  return {
    imageType: {
      dimension: 3,
      componentType: dataTypeOfArray(data).name,
      pixelType: 'Scalar',
      components: 1,
    },
    name: 'Image',
    origin: [...origin],
    spacing: [...spacing],
    direction: Float64Array.from({ length: 9 }, (_, i) => directions[i % 3][Math.floor(i / 3)]),
    size: [...size],
    metadata: new Map<string, never>(),
    data,
  };
}

/** Converts an ITK-Wasm `Image` to a volume, in RAS. The data is shared, not copied. */
export function fromItkImage(
  image: Pick<ItkImage, 'origin' | 'spacing' | 'size'> & {
    readonly direction: ArrayLike<number | bigint>;
    readonly data: ArrayLike<number | bigint> | null;
  },
): Volume {
  const { origin, spacing, direction, size, data } = image;
  if (size.length !== 3) throw notOneVolume(size);
  const steps = [0, 1, 2].map((axis) => perAxis((row) => Number(direction[3 * row + axis]) * spacing[axis]));
  const axes = { steps, origin: perAxis((row) => origin[row]) };
  return volumeOfArray(
    gridOfAxes(
      perAxis((axis) => size[axis]),
      axes,
      'LPS',
    ),
    data,
  );
}
