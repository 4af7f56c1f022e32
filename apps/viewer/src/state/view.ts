import { type Signal, batch, computed, signal } from '@preact/signals';
import { type View, views } from '@tomokit/report/internal';
import { type WorldPoint, applyAffine, perAxis, spacingMm } from '@tomokit/volume';
import type { Remote } from 'comlink';
import type { Channels } from '../cases/channels.js';
import type { Orbit } from '../display/niivue.js';
import { type Camera, clamp, nearestVoxel, onSlice } from '../display/plane.js';
import type { Look, Windowing } from '../display/windows.js';
import type { ScanApi, ScanFacts } from '../workers/scan.worker.js';

export interface OpenScan extends ScanFacts {
  readonly name: string;
  /** Tells it from every other scan in the page. */
  readonly key: string;
  /** What its downloads are called. */
  readonly stem: string;
  readonly worker: Remote<ScanApi>;
  readonly channels?: Channels;
  /** For a scan without `channels`: finds the files of a model's channels among the other cases. */
  channelFiles(names: readonly string[]): Promise<File[][]>;
}

export const scan = signal<OpenScan>();
/** The channel on show. It stays set after the scan is closed. */
export const shownChannel = signal<{ readonly index?: number; readonly look: Look }>();
export const cursor = signal<WorldPoint>([0, 0, 0]);

/** A pane's camera and intensity window. */
export interface Lens {
  readonly camera: Signal<Camera>;
  readonly windowing: Signal<Windowing>;
}

const lensWith = (windowing: Lens['windowing']): Lens => ({
  camera: signal({ focus: [0, 0, 0], zoom: 1 }),
  windowing,
});
const planesWindowing = signal<Windowing>({ level: 0, width: 1 });
/** In the order of `views`. The planes share their window and zoom, and each is panned alone. */
export const planeLenses = views.map(() => lensWith(planesWindowing));
/** The lens of the whole-scan MIP. */
export const overviewLens = lensWith(signal({ level: 0, width: 1 }));
export const orbit = signal<Orbit>({ azimuth: 180, elevation: 0, zoom: 1 });
/** The least value that the 3D view shows. */
export const solidFrom = signal(0);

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

/** What the toolbar and the keys adjust: the planes, unless the fourth pane has taken their place. */
export const shownLens = computed(() => (enlarged.value === 3 ? overviewLens : planeLenses[0]));
export const showsOnlySolid = computed(() => enlarged.value === 3 && overview.value === '3D');

/** Resets the cameras, the MIP's window and the 3D view. The slice panes keep their window. */
export function fitScan(): void {
  const [{ grid }, { look }] = [scan.value!, shownChannel.value!];
  const focus = applyAffine(
    grid.affine,
    perAxis((axis) => (grid.size[axis] - 1) / 2),
  );
  batch(() => {
    for (const { camera } of [...planeLenses, overviewLens]) camera.value = { focus, zoom: 1 };
    overviewLens.windowing.value = look.projection;
    orbit.value = { azimuth: 180, elevation: look.isCt ? 0 : 25, zoom: look.isCt ? 1.3 : 1.8 };
    solidFrom.value = look.solid[0];
  });
}

export function showScan(opened: OpenScan): void {
  const { grid, look } = opened;
  batch(() => {
    scan.value = opened;
    shownChannel.value = { index: opened.channels?.main, look };
    fitScan();
    cursor.value = applyAffine(grid.affine, nearestVoxel(grid, overviewLens.camera.value.focus));
    planesWindowing.value = look.presets[0];
    if (overview.value !== '3D') overview.value = views[look.isCt ? 1 : 0];
    searchedOnly.value = false;
    hiddenLabels.value = new Set();
  });
}

/** Shows another of the scan's channels at the same place, in windows of its own. */
export async function showChannel(owner: OpenScan, index: number): Promise<void> {
  const look = await owner.worker.showChannel(...(await owner.channels!.sourceOf(index)));
  if (scan.value !== owner) return;
  batch(() => {
    shownChannel.value = { index, look };
    planesWindowing.value = look.presets[0];
    overviewLens.windowing.value = look.projection;
    solidFrom.value = look.solid[0];
  });
}

/** Centres the planes on a point, with at most `fieldMm` of the scan's width in view. */
export function jumpTo(point: WorldPoint, fieldMm = Infinity): void {
  const { affine, size } = scan.value!.grid;
  const zoom = Math.max(planeLenses[0].camera.value.zoom, (size[0] * spacingMm(affine)[0]) / fieldMm);
  batch(() => {
    cursor.value = point;
    if (zoom > 1) for (const { camera } of planeLenses) camera.value = { focus: point, zoom };
  });
}

/** Centres the planes on a lesion, zoomed in enough to judge its neck. */
export const jumpToLesion = (centre: WorldPoint, sizeMm = 0): void =>
  jumpTo(centre, Math.max(70, 4 * sizeMm));

export function stepSlice({ through }: View, slices: number): void {
  const { grid } = scan.value!;
  cursor.value = onSlice(grid, cursor.value, through, nearestVoxel(grid, cursor.value)[through] + slices);
}

/** Zooms about `fixed` in the lens's own pane, and about the crosshair in the other slice panes. */
export function zoomBy(lens: Lens, factor: number, fixed: WorldPoint): void {
  batch(() => {
    for (const one of lens === overviewLens ? [lens] : planeLenses) {
      const { focus, zoom: before } = one.camera.value;
      const [zoom, about] = [clamp(before * factor, 0.5, 40), one === lens ? fixed : cursor.value];
      const shrink = before / zoom;
      one.camera.value = {
        zoom,
        focus: perAxis((axis) => about[axis] + (focus[axis] - about[axis]) * shrink),
      };
    }
  });
}

export function zoomSolid(factor: number): void {
  orbit.value = { ...orbit.value, zoom: clamp(orbit.value.zoom * factor, 0.5, 2.5) };
}

export function zoomShown(factor: number): void {
  if (showsOnlySolid.value) zoomSolid(factor);
  else zoomBy(shownLens.value, factor, cursor.value);
}

export function toggleEnlarged(pane: number): void {
  enlarged.value = enlarged.value === pane ? undefined : pane;
  activeView.value = views[pane] ?? activeView.value;
}

export function nextPreset(): void {
  const { presets } = shownChannel.value!.look;
  const { windowing } = shownLens.value;
  const now = presets.findIndex((preset) => preset === windowing.value);
  windowing.value = presets[(now + 1) % presets.length];
}

export function stepSlab(steps: number): void {
  slabMm.value = slabsMm[clamp(slabsMm.indexOf(slabMm.value) + steps, 0, slabsMm.length - 1)];
}

/** The index after or before `now` in a list, wrapping round. Without `now`, the first or the last. */
export const stepped = (now: number | undefined, steps: number, length: number): number =>
  ((now ?? (steps > 0 ? -1 : 0)) + steps + length) % length;
