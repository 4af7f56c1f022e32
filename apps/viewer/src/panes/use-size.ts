import type { RefObject } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { Pixel } from '../display/plane.js';

/** Until it is measured, that of a new canvas. */
export function useSize(element: RefObject<Element | null>): Pixel {
  const [size, setSize] = useState<Pixel>([300, 150]);
  useEffect(() => {
    const observer = new ResizeObserver(([{ contentRect }]) => {
      if (contentRect.width > 0) setSize([contentRect.width, contentRect.height]);
    });
    observer.observe(element.current!);
    return () => observer.disconnect();
  }, []);
  return size;
}
