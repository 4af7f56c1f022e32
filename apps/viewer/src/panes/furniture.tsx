// What stands round a picture: crosshair, side letters, scale and heading.
import type { ComponentChildren, VNode } from 'preact';
import type { Pixel } from '../display/plane.js';
import { enlarged, toggleEnlarged } from '../state/view.js';

/** It leaves its middle free, where the reader looks. */
export function Crosshair({ at: [x, y], reach }: { at: Pixel; reach: number }): VNode {
  const gap = 14;
  const path = `M${x - gap},${y}h${-reach}M${x + gap},${y}h${reach}M${x},${y - gap}v${-reach}M${x},${y + gap}v${reach}`;
  return <path class="crosshair" d={path} />;
}

/** At the pane's edge, in a direction from its middle. */
export function SideLetter({
  letter,
  towards,
  size,
}: {
  letter: string;
  towards: Pixel;
  size: Pixel;
}): VNode {
  const reach = Math.min(...[0, 1].map((axis) => (size[axis] / 2 - 14) / Math.abs(towards[axis])));
  return (
    <text class="side" x={size[0] / 2 + reach * towards[0]} y={size[1] / 2 + reach * towards[1]}>
      {letter}
    </text>
  );
}

export function ScaleBar({
  pixelsPerMm,
  size: [width, height],
}: {
  pixelsPerMm: number;
  size: Pixel;
}): VNode {
  const lengthMm = [200, 100, 50, 20, 10, 5, 2].find((mm) => mm * pixelsPerMm <= 110) ?? 1;
  return (
    <g class="scale">
      <path d={`M${width - 12},${height - 16}v4h${-lengthMm * pixelsPerMm}v-4`} />
      <text x={width - 12} y={height - 27}>
        {lengthMm} mm
      </text>
    </g>
  );
}

export function Heading({ pane, children }: { pane: number; children: ComponentChildren }): VNode {
  const isEnlarged = enlarged.value === pane;
  const label = isEnlarged ? 'Show all panes' : 'Enlarge this pane';
  return (
    <div class="heading">
      {children}
      <button
        class="quiet enlarge"
        aria-label={label}
        title={`${label} (${pane + 1})`}
        onClick={() => toggleEnlarged(pane)}
      >
        <svg viewBox="0 0 14 14" aria-hidden="true">
          <path d={isEnlarged ? 'M6 2v4H2M8 12V8h4' : 'M2 6V2h4M12 8v4H8'} />
        </svg>
      </button>
    </div>
  );
}
