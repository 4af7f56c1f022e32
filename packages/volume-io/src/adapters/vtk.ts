import { type LabelMap, TomokitError, type Volume, type VoxelArray, perAxis } from '@tomokit/volume';
import { checkVolume } from '@tomokit/volume/internal';
import { directionsOfGrid, gridOfAxes } from '../geometry.js';
import { volumeOfArray } from './arrays.js';

/** The part of vtk.js's `vtkImageData` that is read. Its direction matrix runs column by column. */
export interface VtkImage {
  getExtent(): ArrayLike<number>;
  getOrigin(): ArrayLike<number>;
  getSpacing(): ArrayLike<number>;
  getDirection(): ArrayLike<number>;
  getPointData(): { getScalars(): { getData(): ArrayLike<number> } | null };
}

/** The image's world space, which vtk.js does not record. Images from ITK or Cornerstone are in LPS. */
export interface VtkOptions {
  readonly space: 'RAS' | 'LPS';
}

/** The two classes of vtk.js that `toVtkImage` uses. */
export interface VtkClasses<Image, Scalars> {
  readonly vtkImageData: { newInstance(values: object): Image };
  readonly vtkDataArray: { newInstance(values: { name: string; values: VoxelArray }): Scalars };
}

function spaceOf({ space }: VtkOptions): VtkOptions['space'] {
  if (space === 'RAS' || space === 'LPS') return space;
  throw new TomokitError('bad-argument', "name the image's space: 'RAS' or 'LPS'");
}

/** Converts a volume to a `vtkImageData`, using the vtk.js classes that you pass. The data is shared. */
export function toVtkImage<
  Scalars,
  Image extends { getPointData(): { setScalars(scalars: Scalars): unknown } },
>(volume: Volume | LabelMap, options: VtkOptions & VtkClasses<Image, Scalars>): Image {
  checkVolume(volume, 'the volume');
  const { directions, spacing, origin } = directionsOfGrid(volume, spaceOf(options));
  const extent = volume.size.flatMap((length) => [0, length - 1]);
  const image = options.vtkImageData.newInstance({ origin, spacing, direction: directions.flat(), extent });
  image.getPointData().setScalars(options.vtkDataArray.newInstance({ name: 'Scalars', values: volume.data }));
  return image;
}

/** Converts a vtk.js `vtkImageData` to a volume. The data is shared, not copied. */
export function fromVtkImage(image: VtkImage, options: VtkOptions): Volume {
  const [extent, spacing, direction] = [image.getExtent(), image.getSpacing(), image.getDirection()];
  const steps = [0, 1, 2].map((axis) => perAxis((row) => direction[3 * axis + row] * spacing[axis]));
  // The origin is that of index 0, and the extent may start elsewhere.
  const origin = perAxis((row) =>
    steps.reduce((sum, step, axis) => sum + step[row] * extent[2 * axis], image.getOrigin()[row]),
  );
  const size = perAxis((axis) => extent[2 * axis + 1] - extent[2 * axis] + 1);
  const grid = gridOfAxes(size, { steps, origin }, spaceOf(options));
  return volumeOfArray(grid, image.getPointData().getScalars()?.getData());
}
