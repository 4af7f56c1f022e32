import type { Pixel } from '../display/plane.js';

export function pixelOf(event: MouseEvent): Pixel {
  const { left, top } = (event.currentTarget as Element).getBoundingClientRect();
  return [event.clientX - left, event.clientY - top];
}

/** Follows a pointer from its press to its release. `by` is the offset from where it was pressed. */
export function drag(press: PointerEvent, onMove: (at: Pixel, by: Pixel) => void): void {
  const [element, start, dragging] = [
    press.currentTarget as HTMLElement,
    pixelOf(press),
    new AbortController(),
  ];
  const { signal } = dragging;
  function follow(event: PointerEvent): void {
    const at = pixelOf(event);
    if (at[0] !== start[0] || at[1] !== start[1]) onMove(at, [at[0] - start[0], at[1] - start[1]]);
  }
  element.setPointerCapture(press.pointerId);
  element.addEventListener('pointermove', follow, { signal });
  for (const ending of ['pointerup', 'pointercancel'])
    element.addEventListener(ending, () => dragging.abort(), { signal });
}
