import {
  type Grid,
  type LabelMap,
  TomokitError,
  type Volume,
  type VoxelArray,
  volumeOn,
} from '@tomokit/volume';
import { checkGrid, checkVolume, wrongArgument } from '@tomokit/volume/internal';

/** The part of TensorFlow.js that `toTensor` uses. */
export interface TensorLibrary<Tensor> {
  tensor3d(values: Float32Array | Int32Array, shape: [number, number, number]): Tensor;
}

/** Copies a volume into a TensorFlow.js tensor of shape [z, y, x]: int32 for labels, else float32. */
export function toTensor<Tensor>(volume: Volume | LabelMap, tf: TensorLibrary<Tensor>): Tensor {
  checkVolume(volume, 'the volume');
  if (!tf?.tensor3d) throw wrongArgument(tf, 'the second argument', 'your TensorFlow.js module');
  const { kind, data, size } = volume;
  return tf.tensor3d(new (kind === 'labels' ? Int32Array : Float32Array)(data), [size[2], size[1], size[0]]);
}

/** Copies a tensor of shape [z, y, x] onto a grid. Axes of length 1, for a batch or a channel, are ignored. */
export async function fromTensor(
  tensor: { readonly shape: readonly number[]; data(): Promise<VoxelArray> },
  grid: Grid,
): Promise<Volume> {
  if (!tensor?.shape) throw wrongArgument(tensor, 'the first argument', 'a tensor');
  checkGrid(grid, 'the grid');
  const wanted = grid.size.toReversed();
  const squeezed = (shape: readonly number[]): string => shape.filter((length) => length !== 1).join();
  if (squeezed(tensor.shape) !== squeezed(wanted)) {
    throw new TomokitError(
      'bad-argument',
      `a tensor on this grid has the shape [${wanted.join(', ')}], which is z, y, x; this one has [${tensor.shape.join(', ')}]`,
    );
  }
  return volumeOn(grid, (await tensor.data()).slice());
}
