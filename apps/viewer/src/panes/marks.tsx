import { sphereFromPoints } from '@tomokit/annotations';
import { verdictOn } from '@tomokit/annotations/internal';
import { type SacMeasurement, sacLines } from '@tomokit/measurements';
import { type Sphere, type WorldPoint, distanceBetween } from '@tomokit/volume';
import type { VNode } from 'preact';
import type { Plane } from '../display/plane.js';
import { shownMistake } from '../state/evaluation.js';
import { type End, chosenMark, ends, marking, marks, session } from '../state/marking.js';
import { chosenDetection, detections } from '../state/results.js';
import { sacs } from '../state/sacs.js';
import { classes } from '../ui/text.js';

export type Projection = Pick<Plane, 'cut' | 'toPixel' | 'gapMm' | 'pixelsPerMm'>;

const ballOf = (centre: WorldPoint, sizeMm = 3): Sphere => ({ centre, radiusMm: sizeMm / 2 });
/** A low threshold can give thousands of detections. */
export const mostDetectionsShown = 100;
/** In the MIP and 3D panes, more numbers than this would hide the vessels. */
const mostNumbered = 5;

interface RingProps {
  readonly on: Projection;
  readonly sphere: Sphere;
  /** The gap between the ring and the sphere's cross-section, so that the ring hides none of it. */
  readonly marginMm?: number;
  readonly kind: string;
  readonly label: string;
  /** The label's angle, in degrees anticlockwise from the right. It differs for each kind of ring. */
  readonly labelAt: number;
}

function Ring({ on, sphere, marginMm = 0, kind, label, labelAt }: RingProps): VNode | null {
  const circle = on.cut(sphere);
  if (!circle) return null;
  const [[x, y], angle] = [circle.centre, (labelAt * Math.PI) / 180];
  const radius = circle.radius + marginMm * on.pixelsPerMm;
  const reach = radius + 8;
  return (
    <g class={kind}>
      <circle class="ring" cx={x} cy={y} r={radius} />
      <text
        x={x + reach * Math.cos(angle)}
        y={y - reach * Math.sin(angle)}
        text-anchor={Math.cos(angle) > 0 ? 'start' : 'end'}
      >
        {label}
      </text>
    </g>
  );
}

/** The neck is a square and the dome a dot. Either is hollow when it lies on another slice. */
function Handle({ on, end, point }: { on: Projection; end: End; point: WorldPoint }): VNode {
  const [x, y] = on.toPixel(point);
  const kind = classes('aneurysm handle', on.gapMm(point) > 0 && 'off-slice');
  return <rect class={kind} x={x - 3.5} y={y - 3.5} width={7} height={7} rx={end === 'dome' ? 3.5 : 0} />;
}

/** A sac's three lengths, each projected onto the slice if the slice is near it. */
function SacLines({ on, sac }: { on: Projection; sac: SacMeasurement }): VNode[] {
  return sacLines(sac, 'length').flatMap(({ name, ends: [a, b] }) =>
    on.cut(sphereFromPoints(a, b)) ? (
      <path class={name} d={`M${on.toPixel(a).join()}L${on.toPixel(b).join()}`} />
    ) : (
      []
    ),
  );
}

/** Detections, aneurysms and an evaluation's mistake, for an SVG over a picture. */
export function Marks({ on, withHandles }: { on: Projection; withHandles?: boolean }): VNode {
  const { verdicts = [] } = session.value?.work.value ?? {};
  const mistake = shownMistake.value;
  // Scores do not keep the size of a false positive.
  const mistaken =
    mistake && detections.value.find(({ centre }) => distanceBetween(centre, mistake.centre) < 0.01);
  const { neck, dome } = marking.value ?? {};
  const chosen = marks.value[chosenMark.value ?? -1];
  const handles = neck ? { neck } : chosen && on.cut(sphereFromPoints(chosen.neck, chosen.dome)) && chosen;
  const size = ({ radiusMm }: Sphere): string => `${(2 * radiusMm).toFixed(1)} mm`;
  const preview = neck && dome && sphereFromPoints(neck, dome);
  return (
    <>
      {detections.value.slice(0, mostDetectionsShown).map((one, i) => (
        <Ring
          on={on}
          sphere={ballOf(one.centre, one.sizeMm)}
          marginMm={3}
          kind={classes(
            'detection',
            verdictOn(verdicts, one)?.verdict,
            i === chosenDetection.value && 'chosen',
          )}
          label={withHandles || i < mostNumbered || i === chosenDetection.value ? `${i + 1}` : ''}
          labelAt={135}
        />
      ))}
      {withHandles && sacs.value?.slice(0, mostDetectionsShown).map((sac) => <SacLines on={on} sac={sac} />)}
      {mistake && (
        <Ring
          on={on}
          sphere={ballOf(mistake.centre, mistake.diameterMm ?? mistaken?.sizeMm)}
          marginMm={4}
          kind="mistake"
          label={mistake.kind}
          labelAt={-45}
        />
      )}
      {marks.value.map((mark, i) => {
        const sphere = sphereFromPoints(mark.neck, mark.dome);
        const kind = classes('aneurysm', mark === chosen && 'chosen', mark.ignored && 'ignored');
        const label = withHandles ? `A${i + 1} · ${size(sphere)}` : `A${i + 1}`;
        return <Ring on={on} sphere={sphere} kind={kind} label={label} labelAt={40} />;
      })}
      {preview && (
        <Ring on={on} sphere={preview} kind="aneurysm ignored" label={size(preview)} labelAt={40} />
      )}
      {withHandles &&
        handles &&
        ends.map(
          (end) => end in handles && <Handle on={on} end={end} point={(handles as typeof chosen)[end]} />,
        )}
    </>
  );
}
