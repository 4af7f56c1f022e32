// A DICOM Segmentation: frames of bits or fractions for each segment, or frames of segment numbers.
import {
  type Grid,
  type TaskOptions,
  type Vec3,
  applyAffine,
  invertAffine,
  isTomokitError,
  perAxis,
} from '@tomokit/volume';
import { note, tracked } from '@tomokit/volume/internal';
import type { DataSet } from 'dicom-parser';
import { times, toRas } from '../../geometry.js';
import type { CodecOptions } from '../codec-options.js';
import { loadCodec } from '../codecs.js';
import { type Words, readFrames, wordsOf } from '../frames.js';
import { type Body, pixelDataTag, readBody, syntaxes } from '../parse.js';
import { type Pixels, pixelsOf } from '../pixels.js';
import { binaryNumberOf, holderOf, itemsOf, numbersOf, shortOf, textOf } from '../tags.js';
import { canvasOn, offGrid, slackOf } from './canvas.js';
import { type Drawing, damaged, gridThrough, needsScan } from './drawing.js';
import { statedSegments } from './header.js';
import { assertWithinLimits } from '../../limits.js';

/** One frame's segment and geometry, in RAS. */
interface Frame {
  readonly segment: number;
  readonly origin: Vec3;
  readonly across: Vec3;
  readonly down: Vec3;
  readonly stepMm?: number;
}

function frameOf(dataSet: DataSet, frame: number): Frame {
  const numbers = (group: string, tag: string): number[] =>
    numbersOf(textOf(holderOf(dataSet, frame, group, tag), tag));
  const [position, cosines] = [numbers('x00209113', 'x00200032'), numbers('x00209116', 'x00200037')];
  const [rowMm, columnMm = rowMm] = numbers('x00289110', 'x00280030');
  const origin = toRas(position);
  const [across, down] = [times(toRas(cosines), columnMm), times(toRas(cosines.slice(3)), rowMm)];
  if (![...origin, ...across, ...down].every(Number.isFinite))
    throw damaged(`frame ${frame + 1} has no position, orientation or pixel spacing`);
  return {
    ...{ origin, across, down },
    segment: shortOf(holderOf(dataSet, frame, 'x0062000a', 'x0062000b'), 'x0062000b'),
    stepMm:
      Math.abs(numbers('x00289110', 'x00180088')[0] || numbers('x00289110', 'x00180050')[0]) || undefined,
  };
}

/** A frame's values. All those outside the range `from` to `to` are 0. */
type Decoded = [values: Words, from: number, to: number];

/** A reader of frames, which may reuse its buffer. 1-bit data can be gigabytes, so it is read by frame. */
async function frameReader(
  pixels: Pixels,
  options: CodecOptions,
): Promise<(frame: number) => Decoded | Promise<Decoded>> {
  const { body, offset, frames, columns, rows, bitsAllocated, isEncapsulated } = pixels;
  const area = columns * rows;
  if (bitsAllocated > 1 || isEncapsulated) {
    const codec = isEncapsulated ? await loadCodec(pixels, options) : undefined;
    const read = await readFrames({ ...pixels, bitsAllocated: Math.max(8, bitsAllocated) }, codec);
    return (frame) => [wordsOf(read(frame), area), 0, area];
  }
  const whole =
    body.syntax === syntaxes.deflated && (await readBody(body, offset + Math.ceil((frames * area) / 8)));
  const values = new Uint8Array(area + 16);
  return async (frame) => {
    // A frame need not start at a byte.
    const [start, end] = [Math.floor((frame * area) / 8), Math.ceil(((frame + 1) * area) / 8)];
    const bytes = whole
      ? whole.subarray(offset + start, offset + end)
      : await body.source.read(body.start + offset + start, end - start);
    if (bytes.length < end - start) throw new RangeError('the pixels end early');
    let [first, last] = [0, bytes.length];
    while (first < last && bytes[first] === 0) first++;
    while (first < last && bytes[last - 1] === 0) last--;
    values.fill(0);
    for (let at = first; at < last; at++)
      for (let bits = bytes[at], to = 8 * at; bits > 0; bits >>= 1) values[to++] = bits & 1;
    return [values.subarray((frame * area) % 8), Math.max(0, 8 * first - 8), Math.min(area, 8 * last)];
  };
}

/** The grid axes of the frames' x, y and normal, and each frame's first voxel and signs on the grid. */
function alignedWith(
  grid: Grid,
  frames: readonly Frame[],
): { axes: Vec3; placed: { start: Vec3; signs: number[] }[] } {
  const toIndex = invertAffine(grid.affine);
  const zero = applyAffine(toIndex, [0, 0, 0]);
  const stepOf = (way: Vec3): number[] => applyAffine(toIndex, way).map((index, axis) => index - zero[axis]);
  const [x, y] = [frames[0].across, frames[0].down].map((way) =>
    stepOf(way).findIndex((n) => Math.abs(n) > 0.5),
  );
  const slacks = [x, y].map((axis) => slackOf(grid, axis));
  const placed = frames.map(({ origin, across, down }) => {
    const start = applyAffine(toIndex, origin);
    const signs = [x, y].map((axis, i) => {
      const step = stepOf(i ? down : across);
      const isUnit = step.every((n, along) => Math.abs(Math.abs(n) - Number(along === axis)) < 2e-3);
      if (x !== y && axis >= 0 && isUnit && Math.abs(start[axis] - Math.round(start[axis])) <= slacks[i])
        return Math.sign(step[axis]);
      throw offGrid("its pixels are not the scan's");
    });
    return { start, signs };
  });
  return { axes: [x, y, 3 - x - y], placed };
}

/** Visits each run within a row: of values from `least` up or, without `least`, of one equal value. */
function forEachStretch(
  [values, from, to]: Decoded,
  columns: number,
  least: number | undefined,
  visit: (value: number, y: number, x: number, length: number) => void,
): void {
  for (let y = Math.floor(from / columns); y * columns < to; y++)
    for (let at = y * columns, end = at + columns; at < end;) {
      const [first, value] = [at, values[at++]];
      if (least === undefined) while (at < end && values[at] === value) at++;
      else if (value < least) while (at < end && values[at] < least) at++;
      else while (at < end && values[at] >= least) at++;
      if (value >= (least ?? 0)) visit(value, y, first - y * columns, at - first);
    }
}

export function openSegmentation(body: Body, dataSet: DataSet, options: CodecOptions & TaskOptions): Drawing {
  if (!dataSet.elements[pixelDataTag]) throw damaged('they have no pixel data');
  const pixels = pixelsOf(body, dataSet);
  const { columns, rows, bitsAllocated } = pixels;
  const count = itemsOf(dataSet, 'x52009230').length;
  if (count !== pixels.frames) throw damaged(`${count} of their ${pixels.frames} frames are described`);
  const wanted = Math.ceil((columns * rows * count * bitsAllocated) / 8);
  const spare = pixels.isEncapsulated ? 0 : dataSet.elements[pixelDataTag].length - wanted;
  // Some writers pad each frame of bits to whole bytes, which would shift every later frame.
  if (![1, 8, 16].includes(bitsAllocated) || wanted === 0 || spare < 0 || spare > 1)
    throw damaged(
      `their pixel data does not hold ${columns}×${rows}×${count} values of ${bitsAllocated} bits`,
    );
  assertWithinLimits([columns, rows, 1], 2);
  const frames = Array.from({ length: count }, (_, frame) => frameOf(dataSet, frame));
  const segments = statedSegments(dataSet);
  const type = textOf(dataSet, 'x00620001');
  const background = binaryNumberOf(dataSet, 'x00280120', 'uint16') ?? 0;
  const half = Math.ceil((shortOf(dataSet, 'x0062000e') || 255) / 2);
  const least = type === 'LABELMAP' ? undefined : type === 'FRACTIONAL' ? half : 1;
  return {
    segments,
    ownGrid() {
      const [{ stepMm }] = frames;
      if (frames.some((frame) => frame.stepMm !== stepMm)) throw needsScan('its slices are unevenly spaced');
      const origins = frames.map(({ origin }) => origin);
      return gridThrough({ ...frames[0], columns, rows, origins, statedStepMm: stepMm });
    },
    async drawOn(target) {
      const { axes, placed } = alignedWith(target.grid, frames);
      const { draw, drawn } = canvasOn(
        target,
        axes,
        placed.map(({ start }) => start[axes[2]]),
      );
      let read: Awaited<ReturnType<typeof frameReader>> | undefined;
      for await (const [i, { start, signs }] of tracked(placed, 'reading segments', options)) {
        let values;
        try {
          values = await (read ??= await frameReader(pixels, options))(i);
        } catch (error) {
          throw isTomokitError(error) ? error : damaged('their pixel data cannot be read');
        }
        const [x0, y0] = perAxis((axis) => Math.round(start[axes[axis]]));
        forEachStretch(values, columns, least, (value, y, x, length) => {
          if (least === undefined && value === background) return;
          const first = signs[0] > 0 ? x0 + x : x0 - x - length + 1;
          draw(least === undefined ? value : frames[i].segment, i, y0 + signs[1] * y, first, length);
        });
      }
      const message = 'its segments are fractions; a voxel counts from one half';
      return {
        drawn,
        findings: type === 'FRACTIONAL' ? [note('fractional', message)] : [],
      };
    },
  };
}
