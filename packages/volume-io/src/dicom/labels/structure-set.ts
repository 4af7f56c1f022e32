// An RT Structure Set: closed contours in the planes of a scan's slices.
import {
  type Grid,
  TomokitError,
  type Vec3,
  applyAffine,
  invertAffine,
  perAxis,
  spacingMm,
} from '@tomokit/volume';
import { groupBy, warning } from '@tomokit/volume/internal';
import type { DataSet } from 'dicom-parser';
import { dot, times, toRas, unitNormal } from '../../geometry.js';
import { type Body, parseWhole } from '../parse.js';
import { itemsOf, numbersOf, textOf } from '../tags.js';
import { canvasOn, offGrid, slackOf } from './canvas.js';
import { type Drawing, damaged, gridThrough, needsScan } from './drawing.js';
import { statedSegments } from './header.js';

const mostBytes = 2 ** 28;

interface Contour {
  readonly segment: number;
  /** In RAS. */
  readonly points: Vec3[];
}

/** A region's closed contours, without duplicates, which would cancel out under the even-odd rule. */
function contoursOf(region: DataSet): Contour[] {
  const segment = Number(textOf(region, 'x30060084'));
  const closed = itemsOf(region, 'x30060040').filter((item) =>
    textOf(item, 'x30060042').startsWith('CLOSED'),
  );
  const texts = closed.map(({ elements, byteArray }) => {
    const { dataOffset = 0, length = 0 } = elements.x30060050 ?? {};
    return new TextDecoder().decode(byteArray.subarray(dataOffset, dataOffset + length)).replace(/\0+$/, '');
  });
  return [...new Set(texts)].flatMap((text) => {
    const numbers = numbersOf(text);
    if (numbers.length % 3 > 0 || !numbers.every((mm) => Math.abs(mm) < 1e5))
      throw damaged(`a contour of region ${segment} is no list of points`);
    const points = Array.from({ length: numbers.length / 3 }, (_, i) =>
      toRas(numbers.slice(3 * i, 3 * i + 3)),
    );
    return points.length < 3 ? [] : { segment, points };
  });
}

function rangeOf(points: readonly Vec3[], along: (point: Vec3) => number): [least: number, most: number] {
  let [least, most] = [Infinity, -Infinity];
  for (const value of points.map(along)) [least, most] = [Math.min(least, value), Math.max(most, value)];
  return [least, most];
}

/** Visits runs of pixels whose centres are inside by the even-odd rule, so an inner polygon is a hole. */
function fill(
  polygons: readonly Vec3[][],
  [across, down]: Vec3,
  rows: number,
  visit: (y: number, x: number, length: number) => void,
): void {
  const crossings = new Map<number, number[]>();
  for (const points of polygons)
    for (let i = 0; i < points.length; i++) {
      const [a, b] = [points[i], points[(i + 1) % points.length]];
      const [low, high] = a[down] < b[down] ? [a, b] : [b, a];
      // Clip rows far beyond the scan: it is enough to know that something lies outside.
      const end = Math.min(high[down], 2 * rows);
      for (let y = Math.max(-rows, Math.ceil(low[down] - 1e-6)) + 0; y < end - 1e-6; y++) {
        if (!crossings.has(y)) crossings.set(y, []);
        const share = (y - low[down]) / (high[down] - low[down]);
        crossings.get(y)!.push(low[across] + share * (high[across] - low[across]));
      }
    }
  for (const [y, xs] of crossings) {
    const edges = xs.map((x) => Math.ceil(x - 1e-6)).sort((a, b) => a - b);
    for (let i = 0; i < edges.length; i += 2)
      if (edges[i + 1] > edges[i]) visit(y, edges[i], edges[i + 1] - edges[i]);
  }
  if (crossings.size > 0) return;
  const [least, most] = rangeOf(polygons[0], (point) => point[down]);
  if (most < 0 || least > rows) visit(-1, 0, 1);
}

/** A grid in the contours' own planes, with pixels of half the scan's finest spacing. */
function gridAround(contours: readonly Contour[], scan: Grid): Grid {
  const { points } = contours.reduce((a, b) => (b.points.length > a.points.length ? b : a));
  const way = (share: number): Vec3 =>
    perAxis((row) => points[Math.floor(share * points.length)][row] - points[0][row]);
  const normal = unitNormal(way(1 / 3), way(2 / 3));
  const across = unitNormal(Math.abs(normal[1]) < 0.9 ? [0, 1, 0] : [0, 0, 1], normal);
  const down = unitNormal(normal, across);
  const pixelMm = Math.min(...spacingMm(scan.affine)) / 2;
  const all = contours.flatMap((contour) => contour.points);
  const [x, y] = [across, down].map((axis) => rangeOf(all, (point) => dot(point, axis)));
  const [columns, rows] = [x, y].map(([least, most]) => Math.ceil((most - least) / pixelMm) + 1);
  const origins = contours.map(({ points: [first] }) =>
    perAxis(
      (row) =>
        (x[0] + pixelMm / 2) * across[row] +
        (y[0] + pixelMm / 2) * down[row] +
        dot(first, normal) * normal[row],
    ),
  );
  return gridThrough({ columns, rows, across: times(across, pixelMm), down: times(down, pixelMm), origins });
}

export async function openStructureSet(body: Body, scanFrameUid?: string): Promise<Drawing> {
  if (body.source.length > mostBytes)
    throw new TomokitError('too-large', 'this is past the limit of 256 MiB for a structure set');
  const dataSet = await parseWhole(body, mostBytes);
  if (!dataSet?.elements.x30060039) throw damaged('their contours cannot be read');
  const stated = statedSegments(dataSet);
  // One set may hold the regions of several scans.
  const elsewhere = stated.filter(({ frameUid }) => scanFrameUid && frameUid && frameUid !== scanFrameUid);
  const contours = itemsOf(dataSet, 'x30060039')
    .flatMap(contoursOf)
    .filter(({ segment }) => !elsewhere.some(({ number }) => number === segment));
  const outlined = new Set(contours.map(({ segment }) => segment));
  const segments = stated.filter(({ number }) => outlined.has(number));
  if (contours.length === 0)
    throw new TomokitError('bad-input', 'this structure set holds no closed contour');
  return {
    segments,
    ownGrid(scan) {
      if (!scan) throw needsScan('contours have no voxels of their own');
      return gridAround(contours, scan);
    },
    drawOn(target) {
      const toIndex = invertAffine(target.grid.affine);
      const polygons = contours.map(({ points }) => points.map((point) => applyAffine(toIndex, point)));
      const rangesAlong = (axis: number) => polygons.map((points) => rangeOf(points, (point) => point[axis]));
      const normal = [2, 1, 0].find((axis) => {
        const slack = slackOf(target.grid, axis);
        return rangesAlong(axis).every(([least, most]) => most - least <= 2 * slack);
      });
      if (normal === undefined) throw offGrid("its contours are not in the planes of the scan's slices");
      const axes = [normal === 0 ? 1 : 0, normal === 2 ? 1 : 2, normal] as const;
      const depths = rangesAlong(normal).map(([least, most]) => (least + most) / 2);
      const { draw, drawn, slices } = canvasOn(target, axes, depths);
      const skipping = new Set<number>();
      for (const own of groupBy([...contours.keys()], (i) => contours[i].segment)) {
        const [{ segment }, held] = [contours[own[0]], new Set(own.map((i) => slices[i]))];
        if ([...held].some((slice) => !held.has(slice + 1) && held.has(slice + 2))) skipping.add(segment);
        for (const sheet of groupBy(own, (i) => slices[i]))
          fill(
            sheet.map((i) => polygons[i]),
            axes,
            target.grid.size[axes[1]],
            (y, x, length) => draw(segment, sheet[0], y, x, length),
          );
      }
      const names = segments.flatMap(({ number, name }) => (skipping.has(number) ? name : [])).join(', ');
      const message = `the contours of ${names} skip a slice, which is left empty`;
      return Promise.resolve({ drawn, findings: names ? [warning('skipped-slices', message)] : [] });
    },
  };
}
