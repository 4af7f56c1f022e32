import type * as tf from '@tensorflow/tfjs-core';

/** A strided view of a tensor. The offset and strides count floats, and a stride of 0 broadcasts. */
export interface View {
  readonly tensor: tf.Tensor;
  readonly offset: number;
  readonly strides: readonly number[];
}

/** The view of all of a tensor, in order. */
export function wholeView(tensor: tf.Tensor): View {
  return { tensor, offset: 0, strides: tensor.rank ? [...tensor.strides, 1] : [] };
}

/** The view of a tensor that starts at the index `begin`. */
export function viewFrom(tensor: tf.Tensor, begin: readonly number[]): View {
  const view = wholeView(tensor);
  return { ...view, offset: begin.reduce((sum, index, axis) => sum + index * view.strides[axis], 0) };
}

/** As `viewFrom`, of the tensor mirrored along some axes. */
export function mirroredView(
  tensor: tf.Tensor,
  axes: readonly number[],
  begin = tensor.shape.map(() => 0),
): View {
  const view = viewFrom(
    tensor,
    begin.map((at, axis) => (axes.includes(axis) ? tensor.shape[axis] - 1 - at : at)),
  );
  return { ...view, strides: view.strides.map((stride, axis) => (axes.includes(axis) ? -stride : stride)) };
}

/** One view for each place in a block, x fastest. */
export function blockViews(tensor: tf.Tensor, block: readonly number[]): View[] {
  const [depth, height, width] = block;
  const strides = wholeView(tensor).strides.map((stride, axis) => stride * (block[axis - 1] ?? 1));
  return Array.from({ length: depth * height * width }, (_, i) => ({
    ...viewFrom(tensor, [0, Math.floor(i / width / height), Math.floor(i / width) % height, i % width, 0]),
    strides,
  }));
}

export function broadcastView(tensor: tf.Tensor, shape: readonly number[]): View {
  const own = wholeView(tensor).strides.map((stride, axis) => (tensor.shape[axis] > 1 ? stride : 0));
  return { tensor, offset: 0, strides: [...Array<number>(shape.length - tensor.rank).fill(0), ...own] };
}

/** Merges contiguous axes of the views, leaving at least two. The last view keeps a last stride of 1. */
export function mergeAxes(
  shape: readonly number[],
  views: readonly View[],
): { shape: number[]; views: View[] } {
  const axes: { length: number; strides: number[] }[] = [];
  const single = { length: 1, strides: views.map(() => 1) };
  shape.forEach((length, axis) => {
    if (length === 1) return;
    const strides = views.map((view) => view.strides[axis]);
    const follows = axes.at(-1)?.strides.every((outer, i) => outer === strides[i] * length);
    axes.push({ length: follows ? axes.pop()!.length * length : length, strides });
  });
  if (axes.at(-1)?.strides.at(-1) !== 1) axes.push(single);
  if (axes.length < 2) axes.unshift(single);
  return {
    shape: axes.map(({ length }) => length),
    views: views.map((view, i) => ({ ...view, strides: axes.map(({ strides }) => strides[i]) })),
  };
}
