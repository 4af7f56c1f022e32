// What the pointer does on a slice or a projection.
import { sphereFromPoints } from '@tomokit/annotations';
import { type WorldPoint, perAxis } from '@tomokit/volume';
import { type Pixel, type Plane, isInPane, isInside, nearestVoxel, onSlice } from '../display/plane.js';
import { attempt } from '../state/alert.js';
import { adjustMark, chosenMark, ends, marking, marks, placePoint, selectMark } from '../state/marking.js';
import {
  type Lens,
  type OpenScan,
  activeView,
  cursor,
  jumpTo,
  overviewLens,
  scan,
  showsOverlays,
  stepSlice,
  zoomBy,
} from '../state/view.js';
import type { SlabRequest } from '../workers/scan.worker.js';
import { drag, pixelOf } from './drag.js';

/** What a pane shows. */
export interface Shown {
  readonly owner: OpenScan;
  readonly lens: Lens;
  readonly request: SlabRequest;
  readonly plane: Plane;
  readonly size: Pixel;
}

const grabPixels = 9;
/** The scroll distance per slice: less than a wheel's notch, but more than one touchpad event. */
const wheelStep = 30;

const gapBetween = (a: Pixel, b: Pixel): number => Math.hypot(a[0] - b[0], a[1] - b[1]);

function dragWindow(press: PointerEvent, { windowing }: Lens): void {
  const { level, width } = windowing.value;
  drag(press, (_, [right, down]) => {
    windowing.value = { width: width * 2 ** (right / 200), level: level + (down * width) / 400 };
  });
}

function dragCamera(press: PointerEvent, { lens: { camera }, plane }: Shown): void {
  const [{ focus, zoom }, held] = [camera.value, plane.toWorld(pixelOf(press))];
  drag(press, (at) => {
    const now = plane.toWorld(at);
    camera.value = { zoom, focus: perAxis((axis) => focus[axis] + held[axis] - now[axis]) };
  });
}

/** Drags the chosen aneurysm's neck or dome, at its own depth. False if the press was on neither. */
function dragEnd(press: PointerEvent, plane: Plane): boolean {
  const index = chosenMark.value ?? -1;
  const mark = marks.value[index];
  if (!mark || !showsOverlays.value || !plane.cut(sphereFromPoints(mark.neck, mark.dome))) return false;
  const gaps = ends.map((end) => gapBetween(plane.toPixel(mark[end]), pixelOf(press)));
  const end = ends[gaps[0] <= gaps[1] ? 0 : 1];
  if (Math.min(...gaps) > grabPixels) return false;
  const adjust = adjustMark(index);
  drag(press, (at) => adjust({ [end]: plane.toWorld(at, mark[end]) }));
  return true;
}

/** The world point under a pixel. In a MIP, it is on the slice that gave the pixel its value. */
async function pointUnder(pixel: Pixel, { owner, request, plane }: Shown): Promise<WorldPoint> {
  const point = plane.toWorld(pixel);
  if (request.count === 1) return point;
  const slice = await owner.worker.brightestSlice(request, nearestVoxel(owner.grid, point));
  return onSlice(owner.grid, point, request.view.through, slice);
}

async function click(pixel: Pixel, shown: Shown): Promise<void> {
  const point = await pointUnder(pixel, shown);
  if (scan.value !== shown.owner || !isInside(shown.owner.grid, point)) return;
  // In a whole-scan MIP the brightest point may be on another vessel, so a click there marks nothing.
  if (shown.lens === overviewLens) return jumpTo(point);
  if (marking.value) return placePoint(point);
  cursor.value = point;
  const index = marks.value.findIndex(({ neck, dome }) => {
    const circle = shown.plane.cut(sphereFromPoints(neck, dome));
    return circle && gapBetween(circle.centre, pixel) <= circle.radius;
  });
  if (index >= 0) selectMark(index);
}

export function onPress(press: PointerEvent, shown: Shown): void {
  const { owner, lens, request, plane, size } = shown;
  if (press.button === 2) return dragWindow(press, lens);
  if (press.button === 1 || press.shiftKey) return dragCamera(press, shown);
  const isFree = lens !== overviewLens && !marking.value;
  if (isFree && dragEnd(press, plane)) return;
  attempt(() => click(pixelOf(press), shown));
  if (!isFree || request.count > 1) return;
  drag(press, (at) => {
    if (isInPane(at, size) && isInside(owner.grid, plane.toWorld(at))) cursor.value = plane.toWorld(at);
  });
}

export function onHover(event: PointerEvent, { lens, request, plane }: Shown): void {
  if (lens === overviewLens) return;
  activeView.value = request.view;
  const neck = marking.value?.neck;
  if (neck) marking.value = { neck, dome: plane.toWorld(pixelOf(event)) };
}

let turned = 0;

export function onWheel(event: WheelEvent, { lens, request, plane }: Shown): void {
  event.preventDefault();
  if (event.ctrlKey || event.metaKey || lens === overviewLens) {
    return zoomBy(lens, 2 ** (-event.deltaY / 400), plane.toWorld(pixelOf(event), lens.camera.value.focus));
  }
  turned += event.deltaY;
  if (Math.abs(turned) < wheelStep) return;
  stepSlice(request.view, -Math.sign(turned));
  turned = 0;
}
