// A pane's overlays: crosshair, orientation letters, scale bar and heading.
import type { ComponentChildren, VNode } from 'preact';
import type { Pixel } from '../display/plane.js';
import { enlarged, toggleEnlarged } from '../state/view.js';

/** The crosshair has a gap in the middle, where the reader looks. */
export function Crosshair({ at: [x, y], reach }: { at: Pixel; reach: number }): VNode {
  const gap = 14;
  const path = `M${x - gap},${y}h${-reach}M${x + gap},${y}h${reach}M${x},${y - gap}v${-reach}M${x},${y + gap}v${reach}`;
  return <path class="crosshair" d={path} />;
}

/** An orientation letter, placed on the ellipse inscribed in the pane so that it avoids the corners. */
export function SideLetter({
  letter,
  towards,
  size,
}: {
  letter: string;
  towards: Pixel;
  size: Pixel;
}): VNode {
  const reach = 1 / Math.hypot(...[0, 1].map((axis) => towards[axis] / (size[axis] / 2 - 14)));
  return (
    <text class="side" x={size[0] / 2 + reach * towards[0]} y={size[1] / 2 + reach * towards[1]}>
      {letter}
    </text>
  );
}

export function ScaleBar({ pixelsPerMm, paneWidth }: { pixelsPerMm: number; paneWidth: number }): VNode {
  const room = Math.min(110, paneWidth / 2 - 30);
  const lengthMm = [200, 100, 50, 20, 10, 5, 2, 1, 0.5, 0.2].find((mm) => mm * pixelsPerMm <= room) ?? 0.1;
  return (
    <p class="corner scale">
      {lengthMm} mm
      <span style={{ width: `${lengthMm * pixelsPerMm}px` }} />
    </p>
  );
}

export function Heading({ pane, children }: { pane: number; children: ComponentChildren }): VNode {
  const isEnlarged = enlarged.value === pane;
  const label = isEnlarged ? 'Show all panes' : 'Enlarge this pane';
  return (
    <>
      <div class="corner heading">{children}</div>
      <button
        class="quiet corner enlarge"
        aria-label={label}
        title={`${label} (${pane + 1})`}
        onClick={() => toggleEnlarged(pane)}
      >
        <svg viewBox="0 0 14 14" aria-hidden="true">
          <path d={isEnlarged ? 'M6 2v4H2M8 12V8h4' : 'M2 6V2h4M12 8v4H8'} />
        </svg>
      </button>
    </>
  );
}
