import { useSignal } from '@preact/signals';
import type { View } from '@tomokit/report/internal';
import { spacingMm } from '@tomokit/volume';
import type { ComponentChildren, VNode } from 'preact';
import { useEffect, useLayoutEffect, useMemo, useRef } from 'preact/hooks';
import { type Picture, greysOf, paint, regionsOf } from '../display/paint.js';
import { type Pixel, isInPane, nearestVoxel, planeOf, slabAt } from '../display/plane.js';
import { showError } from '../state/alert.js';
import { marking } from '../state/marking.js';
import { resultCount } from '../state/results.js';
import { sacs } from '../state/sacs.js';
import {
  type OpenScan,
  activeView,
  cursor,
  hiddenLabels,
  overviewLens,
  planeLenses,
  searchedOnly,
  shownChannel,
  showsOverlays,
  showsReference,
  slabMm,
} from '../state/view.js';
import { classes, rounded } from '../ui/text.js';
import type { SlabRequest } from '../workers/scan.worker.js';
import { latestOnly } from '../workers/threads.js';
import { Crosshair, Heading, ScaleBar, SideLetter } from './furniture.js';
import { Marks } from './marks.js';
import { type Shown, onHover, onPress, onWheel } from './slice-input.js';
import { unmeasured, useSize } from './use-size.js';

const sides: readonly Pixel[] = [
  [-1, 0],
  [1, 0],
  [0, -1],
  [0, 1],
];

function usePicture({ worker }: OpenScan, request: SlabRequest): Picture | undefined {
  const picture = useSignal<Picture>();
  const ask = useMemo(
    () =>
      latestOnly((next: SlabRequest) =>
        worker.picture(next).then((got) => void (picture.value = got), showError),
      ),
    [],
  );
  useEffect(
    () => ask({ ...request, withSacs: Boolean(sacs.value) }),
    [request.first, request.count, request.searchedOnly, resultCount.value, sacs.value, shownChannel.value],
  );
  return picture.value;
}

function Painting({ shown: { owner, lens, request, plane } }: { shown: Shown }): VNode {
  const canvas = useRef<HTMLCanvasElement>(null);
  const picture = usePicture(owner, request);
  const [windowing, hidden, showsLabels] = [lens.windowing.value, hiddenLabels.value, showsOverlays.value];
  const withReference = showsReference.value;
  const greys = useMemo(() => picture && greysOf(picture, windowing), [picture, windowing]);
  const layers = useMemo(
    () => (picture ? [picture.labels, picture.reference].map(regionsOf) : []),
    [picture],
  );
  useLayoutEffect(() => {
    const [found, reference] = layers.map((regions) =>
      regions.filter(({ label }) => showsLabels && !hidden.has(label)),
    );
    if (greys) paint(canvas.current!, plane, greys, found, withReference ? reference : []);
  }, [greys, hidden, showsLabels, withReference, ...plane.transform]);
  return <canvas ref={canvas} aria-busy={!picture} />;
}

/** Recentres a pane when the crosshair moves out of it. Panning away or changing slice does not do so. */
function useFollowing({ owner, lens: { camera }, request: { view }, plane, size }: Shown): void {
  const voxel = nearestVoxel(owner.grid, cursor.value);
  useLayoutEffect(() => {
    if (size !== unmeasured && !isInPane(plane.toPixel(cursor.value), size))
      camera.value = { ...camera.value, focus: cursor.value };
  }, [voxel[view.across], voxel[view.down], size === unmeasured]);
}

interface Props {
  readonly owner: OpenScan;
  readonly view: View;
  readonly pane: number;
  /** The heading of a projection through the whole scan. Without it, the pane shows the crosshair's slice. */
  readonly children?: ComponentChildren;
}

/** Mount a new one for another scan or view. */
export function SlicePane({ owner, view, pane, children }: Props): VNode {
  const surface = useRef<HTMLDivElement>(null);
  const size = useSize(surface);
  const { grid } = owner;
  const isWhole = children !== undefined;
  const lens = isWhole ? overviewLens : planeLenses[pane];
  const slab = slabAt(grid, view, cursor.value, isWhole ? Infinity : slabMm.value);
  const plane = planeOf(grid, view, slab, lens.camera.value, size);
  const shown: Shown = {
    owner,
    lens,
    plane,
    size,
    request: { ...slab, view, searchedOnly: searchedOnly.value },
  };
  useFollowing(shown);
  const slabDepthMm = slab.count * spacingMm(grid.affine)[view.through];
  const { width, level } = lens.windowing.value;
  return (
    <section
      class={classes('pane', !isWhole && activeView.value === view && 'active')}
      aria-label={isWhole ? 'MIP' : view.title}
    >
      <div
        ref={surface}
        class={classes('surface', !isWhole && marking.value && 'marking')}
        onPointerDown={(event) => onPress(event, shown)}
        onPointerMove={(event) => onHover(event, shown)}
        onWheel={(event) => onWheel(event, shown)}
        onContextMenu={(event) => event.preventDefault()}
      >
        <Painting shown={shown} />
        <svg aria-hidden="true">
          {showsOverlays.value && <Crosshair at={plane.toPixel(cursor.value)} reach={isWhole ? 10 : 4000} />}
          {showsOverlays.value && <Marks on={plane} withHandles={!isWhole} />}
          {sides.map((towards, i) => (
            <SideLetter letter={view.letters[i]} towards={towards} size={size} />
          ))}
        </svg>
      </div>
      <Heading pane={pane}>
        {children ?? (
          <>
            <h2>{view.title}</h2>
            <span>
              {nearestVoxel(grid, cursor.value)[view.through] + 1} / {grid.size[view.through]}
            </span>
            {slab.count > 1 && <span>MIP {Number(slabDepthMm.toPrecision(2))} mm</span>}
          </>
        )}
      </Heading>
      <p class="corner footing">
        <span>W {rounded(width)}</span> <span>L {rounded(level)}</span>
      </p>
      <ScaleBar pixelsPerMm={plane.pixelsPerMm} paneWidth={size[0]} />
    </section>
  );
}
