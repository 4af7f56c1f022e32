import type { RefObject } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { Pixel } from '../display/plane.js';

/** A canvas's default size, used until the element has been measured. */
export const unmeasured: Pixel = [300, 150];

export function useSize(element: RefObject<Element | null>): Pixel {
  const [size, setSize] = useState(unmeasured);
  useEffect(() => {
    const observer = new ResizeObserver(([{ contentRect }]) => {
      if (contentRect.width > 0) setSize([contentRect.width, contentRect.height]);
    });
    observer.observe(element.current!);
    return () => observer.disconnect();
  }, []);
  return size;
}
