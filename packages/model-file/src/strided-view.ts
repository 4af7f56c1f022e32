import { type TensorData, elementCount } from './dtypes.js';
import { damagedCheckpoint } from './pickle.js';

/** How PyTorch places a tensor in a storage, counted in values. */
export interface StridedView {
  readonly offset: number;
  readonly shape: number[];
  readonly strides: number[];
}

const mostAxes = 16;
const isCount = (value: unknown): value is number => Number.isSafeInteger(value) && Number(value) >= 0;
const isAxisList = (value: unknown): value is number[] =>
  Array.isArray(value) && value.length <= mostAxes && value.every(isCount);

/** Throws unless these describe a view that lies inside a storage of `length` values. */
export function parseView(length: number, [offset, shape, strides]: unknown[]): StridedView {
  if (!isCount(offset) || !isAxisList(shape) || !isAxisList(strides) || shape.length !== strides.length) {
    throw damagedCheckpoint('a tensor has no valid shape');
  }
  const last = shape.reduce((index, side, axis) => index + (side - 1) * strides[axis], offset);
  if (elementCount(shape) > 0 && last >= length) throw damagedCheckpoint('a tensor lies outside its data');
  return { offset, shape: [...shape], strides };
}

export function isContiguous({ shape, strides }: StridedView): boolean {
  return shape.every((side, axis) => side < 2 || strides[axis] === elementCount(shape.slice(axis + 1)));
}

/** A view's values in row-major order. */
export function copyView(storage: TensorData, { offset, shape, strides }: StridedView): TensorData {
  const data = new (storage.constructor as new (length: number) => TensorData)(elementCount(shape));
  const index = shape.map(() => 0);
  for (let to = 0, from = offset; to < data.length; to++) {
    data[to] = storage[from];
    for (let axis = shape.length - 1; axis >= 0; axis--) {
      from += strides[axis];
      if (++index[axis] < shape[axis]) break;
      from -= shape[axis] * strides[axis];
      index[axis] = 0;
    }
  }
  return data;
}
