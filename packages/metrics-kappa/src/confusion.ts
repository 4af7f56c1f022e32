import { type Grid, type Values, TomokitError, assertSameGrid, valueRange } from '@tomokit/volume';
import { checkOptions, wrongArgument } from '@tomokit/volume/internal';

/** One value for each item: a plain or typed array, or a label map or image. */
export type Labels = Values | (Grid & { readonly data: Values });

/** A confusion matrix, with a row for each reference class and a column for each predicted class. */
export interface Confusion {
  readonly classes: number;
  /** The counts, indexed by `reference * classes + prediction`. Float64 is exact up to 2⁵³. */
  readonly counts: Float64Array;
}

/** How values become classes. */
export interface ConfusionOptions {
  /** Labels run from 0 to `classes` − 1. Default: the largest label plus one, and at least 2. */
  readonly classes?: number;
  /** For probabilities or masks: on both sides, a value at or above this is class 1, any other class 0. */
  readonly threshold?: number;
}

const maxClasses = 4096;

export function emptyConfusion(classes: number): Confusion {
  if (!Number.isInteger(classes) || classes < 2 || classes > maxClasses) {
    throw new TomokitError('bad-argument', `there must be 2 to ${maxClasses} classes, not ${classes}`);
  }
  return { classes, counts: new Float64Array(classes * classes) };
}

/** As `key in input`, but does not throw for a string or undefined. */
export const holds = <Input, Key extends string>(
  input: Input,
  key: Key,
): input is Extract<Input, Record<Key, unknown>> => key in Object(input);

function valuesOf(labels: Labels, name: string): Values {
  const values = holds(labels, 'affine') ? labels.data : labels;
  if (typeof values === 'object' && values?.length !== undefined) return values;
  throw wrongArgument(values, name, 'an array or a label map', {
    path: 'read it with readLabelMap',
    tensor: 'use countTensorConfusion',
  });
}

const wordsOf = ({ buffer, byteOffset, length }: Uint8Array): Int32Array =>
  new Int32Array(buffer, byteOffset, length >>> 2);

const isAlignedBytes = (values: Values): values is Uint8Array =>
  values instanceof Uint8Array && values.byteOffset % 4 === 0;

/** Label maps are mostly long runs, so they are compared four voxels at a time. Gives a table of 256 by 256. */
function countBytes(reference: Uint8Array, prediction: Uint8Array): Float64Array {
  const table = new Float64Array(256 * 256);
  const [rows, columns] = [wordsOf(reference), wordsOf(prediction)];
  for (let i = 0; i < rows.length;) {
    const first = i;
    const row = rows[i];
    const column = columns[i];
    do i++;
    while (i < rows.length && rows[i] === row && columns[i] === column);
    for (let shift = 0; shift < 32; shift += 8)
      table[((row >>> shift) & 255) * 256 + ((column >>> shift) & 255)] += i - first;
  }
  for (let i = 4 * rows.length; i < reference.length; i++) table[reference[i] * 256 + prediction[i]]++;
  return table;
}

const classesUpTo = (largest: number): number => (largest > 1 ? Math.floor(largest) + 1 : 2);

/** Undefined if a label is not one of the classes. */
function fromByteTable(table: Float64Array, classes?: number): Confusion | undefined {
  let largest = 0;
  for (let cell = 0; cell < table.length; cell++)
    if (table[cell] > 0) largest = Math.max(largest, cell >> 8, cell & 255);
  const confusion = emptyConfusion(classes ?? classesUpTo(largest));
  if (largest >= confusion.classes) return undefined;
  for (let row = 0; row <= largest; row++)
    confusion.counts.set(table.subarray(256 * row, 256 * row + largest + 1), row * confusion.classes);
  return confusion;
}

function countEach(reference: Values, prediction: Values, classes: number): Confusion {
  const { counts } = emptyConfusion(classes);
  for (let i = 0; i < reference.length; i++) {
    const row = reference[i] >>> 0;
    const column = prediction[i] >>> 0;
    if (row !== reference[i] || column !== prediction[i] || row >= classes || column >= classes) {
      throw new TomokitError(
        'bad-input',
        `labels are whole numbers from 0 to ${classes - 1}, but item ${i} is ${reference[i]} in the reference ` +
          `and ${prediction[i]} in the prediction; for probabilities, pass a threshold`,
      );
    }
    counts[row * classes + column]++;
  }
  return { classes, counts };
}

function countLabels(reference: Values, prediction: Values, classes?: number): Confusion {
  const quick =
    isAlignedBytes(reference) && isAlignedBytes(prediction) && reference.length > 256 * 256
      ? fromByteTable(countBytes(reference, prediction), classes)
      : undefined;
  if (quick) return quick;
  classes ??= classesUpTo(Math.max(valueRange(reference)[1], valueRange(prediction)[1]));
  return countEach(reference, prediction, classes);
}

function countAbove(reference: Values, prediction: Values, threshold: number): Confusion {
  const { counts } = emptyConfusion(2);
  for (let i = 0; i < reference.length; i++) {
    if (Number.isNaN(reference[i]) || Number.isNaN(prediction[i])) {
      throw new TomokitError('bad-input', `item ${i} is NaN, so it has no class`);
    }
    counts[(reference[i] >= threshold ? 2 : 0) + (prediction[i] >= threshold ? 1 : 0)]++;
  }
  return { classes: 2, counts };
}

/** Counts the confusion matrix of two label arrays or volumes. Two volumes must share a grid. */
export function countConfusion(
  reference: Labels,
  prediction: Labels,
  options: ConfusionOptions = {},
): Confusion {
  const expected = valuesOf(reference, 'the reference');
  const actual = valuesOf(prediction, 'the prediction');
  checkOptions(options, '{ classes: 3 } or { threshold: 0.5 }');
  const { classes, threshold } = options;
  if ('affine' in reference && 'affine' in prediction) assertSameGrid(reference, prediction);
  if (expected.length !== actual.length) {
    throw new TomokitError(
      'bad-argument',
      `the reference has ${expected.length} values and the prediction ${actual.length}`,
    );
  }
  if (threshold === undefined) return countLabels(expected, actual, classes);
  if (!Number.isFinite(threshold) || (classes ?? 2) !== 2) {
    throw new TomokitError('bad-argument', 'a threshold is a finite number, and makes exactly two classes');
  }
  return countAbove(expected, actual, threshold);
}
