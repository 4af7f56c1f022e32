import { useSignal } from '@preact/signals';
import { perAxis } from '@tomokit/volume';
import type { ComponentChildren, VNode } from 'preact';
import { useEffect, useMemo, useRef } from 'preact/hooks';
import { fetched } from '../cases/connection.js';
import type { Rendering } from '../display/niivue.js';
import { type Pixel, clamp } from '../display/plane.js';
import { messageOf } from '../state/alert.js';
import { result, resultCount } from '../state/results.js';
import {
  type OpenScan,
  cursor,
  hiddenLabels,
  orbit,
  searchedOnly,
  shownChannel,
  showsOverlays,
  solidFrom,
  zoomSolid,
} from '../state/view.js';
import { rounded } from '../ui/text.js';
import { latestOnly } from '../workers/threads.js';
import { drag } from './drag.js';
import { Crosshair, Heading, SideLetter } from './furniture.js';
import { Marks, type Projection } from './marks.js';
import { useSize } from './use-size.js';

type ToPixel = Projection['toPixel'];

function Overlay({ toPixel, size }: { toPixel: ToPixel; size: Pixel }): VNode {
  const origin = toPixel([0, 0, 0]);
  const axes = [0, 1, 2].map((axis): Pixel => {
    const [x, y] = toPixel(perAxis((other) => +(other === axis)));
    return [x - origin[0], y - origin[1]];
  });
  const pixelsPerMm = Math.hypot(...axes.map(([x]) => x));
  const on: Projection = {
    toPixel,
    pixelsPerMm,
    gapMm: () => 0,
    cut: ({ centre, radiusMm }) => ({ centre: toPixel(centre), radius: radiusMm * pixelsPerMm }),
  };
  return (
    <svg aria-hidden="true">
      {showsOverlays.value && <Crosshair at={toPixel(cursor.value)} reach={10} />}
      {showsOverlays.value && <Marks on={on} />}
      {axes.map(
        ([x, y], axis) =>
          // An axis that points at the reader gets no letters.
          Math.hypot(x, y) > 0.6 * pixelsPerMm && (
            <>
              <SideLetter letter={'RAS'[axis]} towards={[x, y]} size={size} />
              <SideLetter letter={'LPI'[axis]} towards={[-x, -y]} size={size} />
            </>
          ),
      )}
    </svg>
  );
}

/** The bright part of the scan, or its organs, in 3D. Mount a new one for another scan. */
export function SolidPane({ owner, children }: { owner: OpenScan; children: ComponentChildren }): VNode {
  const canvas = useRef<HTMLCanvasElement>(null);
  const size = useSize(canvas);
  const [usual, top] = shownChannel.value!.look.solid;
  const status = useSignal<string | undefined>('Drawing…');
  const [filled, drawn] = [useSignal<{ rendering: Rendering }>(), useSignal<{ toPixel: ToPixel }>()];
  const started = useRef<Promise<Rendering>>(null);
  const showsOrgans = result.value?.task === 'organs' && showsOverlays.value;

  useEffect(() => {
    const element = canvas.current!;
    const starting = fetched(import('../display/niivue.js')).then(({ startRendering }) =>
      startRendering(element).catch((cause: unknown) => {
        throw new Error(`it needs WebGL 2 (${messageOf(cause)})`, { cause });
      }),
    );
    started.current = starting;
    return () =>
      void starting.then(
        (rendering) => rendering.dispose(),
        () => {},
      );
  }, []);

  const fill = useMemo(
    () =>
      latestOnly(async (show: (rendering: Rendering) => Promise<void>) => {
        try {
          const rendering = await started.current!;
          await show(rendering);
          [filled.value, status.value] = [{ rendering }, undefined];
        } catch (error) {
          status.value = `3D cannot be shown: ${messageOf(error)}`;
        }
      }),
    [],
  );
  useEffect(() => {
    fill(async (rendering) =>
      showsOrgans
        ? rendering.showLabels(await owner.worker.coarseLabels(), hiddenLabels.value)
        : rendering.showScan(await owner.worker.coarseScan(searchedOnly.value), [
            solidFrom.value,
            solidFrom.value + top - usual,
          ]),
    );
  }, [
    showsOrgans,
    solidFrom.value,
    hiddenLabels.value,
    shownChannel.value,
    searchedOnly.value,
    (showsOrgans || searchedOnly.value) && resultCount.value,
  ]);

  useEffect(() => {
    if (filled.value) drawn.value = { toPixel: filled.value.rendering.draw(orbit.value) };
  }, [filled.value, orbit.value, size]);

  function turn(press: PointerEvent): void {
    const { azimuth, elevation, zoom } = orbit.value;
    drag(press, (_, [right, down]) => {
      orbit.value = { zoom, azimuth: azimuth + right / 2, elevation: clamp(elevation + down / 2, -90, 90) };
    });
  }

  function zoom(event: WheelEvent): void {
    event.preventDefault();
    zoomSolid(2 ** (-event.deltaY / 400));
  }

  return (
    <section class="pane" aria-label="3D">
      <div class="surface turning" onPointerDown={turn} onWheel={zoom}>
        <canvas ref={canvas} aria-busy={!drawn.value} />
        {drawn.value && <Overlay toPixel={drawn.value.toPixel} size={size} />}
        {status.value && <p role="status">{status.value}</p>}
      </div>
      <Heading pane={3}>{children}</Heading>
      {!showsOrgans && (
        <label class="corner footing">
          <span>From {rounded(solidFrom.value)}</span>
          <input
            type="range"
            min={usual - (top - usual) / 2}
            max={top}
            step={(top - usual) / 60}
            value={solidFrom.value}
            onChange={({ currentTarget }) => (solidFrom.value = currentTarget.valueAsNumber)}
          />
        </label>
      )}
    </section>
  );
}
