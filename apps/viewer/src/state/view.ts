import { batch, signal } from '@preact/signals';
import { type View, views } from '@tomokit/report/internal';
import { type WorldPoint, applyAffine, perAxis, spacingMm } from '@tomokit/volume';
import type { Remote } from 'comlink';
import { type Camera, clamp, nearestVoxel, onSlice } from '../display/plane.js';
import type { Windowing } from '../display/windows.js';
import type { ScanApi, ScanFacts } from '../workers/scan.worker.js';

export interface OpenScan extends ScanFacts {
  readonly name: string;
  readonly worker: Remote<ScanApi>;
}

export const scan = signal<OpenScan>();
export const cursor = signal<WorldPoint>([0, 0, 0]);

const lensOf = () => ({
  camera: signal<Camera>({ focus: [0, 0, 0], zoom: 1 }),
  windowing: signal<Windowing>({ level: 0, width: 1 }),
});
export type Lens = ReturnType<typeof lensOf>;
/** The three planes share one; the projection of the whole scan keeps its own. */
export const [planesLens, overviewLens] = [lensOf(), lensOf()];

export const slabsMm = [0, 5, 10, 20, 40];
export const slabMm = signal(0);
/** What the fourth pane shows. */
export const overview = signal<View | '3D'>(views[0]);
/** The one pane that is shown, from 0. */
export const enlarged = signal<number>();
/** The plane that the keys move. */
export const activeView = signal(views[0]);
export const showsOverlays = signal(true);
export const showsReference = signal(true);
export const searchedOnly = signal(false);
export const hiddenLabels = signal<ReadonlySet<number>>(new Set());
export const showsHelp = signal(false);

export function fitScan(): void {
  const { affine, size } = scan.value!.grid;
  const focus = applyAffine(
    affine,
    perAxis((axis) => (size[axis] - 1) / 2),
  );
  planesLens.camera.value = overviewLens.camera.value = { focus, zoom: 1 };
}

export function showScan(opened: OpenScan): void {
  const { grid, look } = opened;
  batch(() => {
    scan.value = opened;
    fitScan();
    cursor.value = applyAffine(grid.affine, nearestVoxel(grid, planesLens.camera.value.focus));
    planesLens.windowing.value = look.presets[0];
    overviewLens.windowing.value = look.projection;
    if (overview.value !== '3D') overview.value = views[look.isCt ? 1 : 0];
    searchedOnly.value = false;
    hiddenLabels.value = new Set();
  });
}

/** Centres the planes on a point, with at most `fieldMm` of the scan's width in view. */
export function jumpTo(point: WorldPoint, fieldMm = Infinity): void {
  const { affine, size } = scan.value!.grid;
  const zoom = Math.max(planesLens.camera.value.zoom, (size[0] * spacingMm(affine)[0]) / fieldMm);
  batch(() => {
    cursor.value = point;
    if (zoom > 1) planesLens.camera.value = { focus: point, zoom };
  });
}

/** Close enough to judge a neck. */
export const jumpToLesion = (centre: WorldPoint, sizeMm = 0): void =>
  jumpTo(centre, Math.max(70, 4 * sizeMm));

export function stepSlice({ through }: View, slices: number): void {
  const { grid } = scan.value!;
  cursor.value = onSlice(grid, cursor.value, through, nearestVoxel(grid, cursor.value)[through] + slices);
}

/** `fixed` stays where it is on the screen. */
export function zoomBy({ camera }: Lens, factor: number, fixed: WorldPoint): void {
  const { focus, zoom: before } = camera.value;
  const zoom = clamp(before * factor, 0.5, 40);
  const shrink = before / zoom;
  camera.value = { zoom, focus: perAxis((axis) => fixed[axis] + (focus[axis] - fixed[axis]) * shrink) };
}

export function toggleEnlarged(pane: number): void {
  enlarged.value = enlarged.value === pane ? undefined : pane;
  activeView.value = views[pane] ?? activeView.value;
}

export function nextPreset(): void {
  const { presets } = scan.value!.look;
  const now = presets.findIndex((preset) => preset === planesLens.windowing.value);
  planesLens.windowing.value = presets[(now + 1) % presets.length];
}

export function stepSlab(steps: number): void {
  slabMm.value = slabsMm[clamp(slabsMm.indexOf(slabMm.value) + steps, 0, slabsMm.length - 1)];
}

/** The index after or before `now` in a list, going round. From nowhere, its first or last. */
export const stepped = (now: number | undefined, steps: number, length: number): number =>
  ((now ?? (steps > 0 ? -1 : 0)) + steps + length) % length;
