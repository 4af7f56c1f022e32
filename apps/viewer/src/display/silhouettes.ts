import type { View } from '@tomokit/report/internal';
import type { LabelMap } from '@tomokit/volume';
import type { Slab } from './plane.js';

/** The x, y, width and height of one box after another. A flat list is quick to send between threads. */
export type Boxes = number[];

/** One label's projection through a slab, never hidden by other labels, in the picture's coordinates. */
export interface Silhouette {
  readonly label: number;
  readonly area: Boxes;
  /** Line segments, as boxes of zero width or zero height. */
  readonly outline: Boxes;
}

/** For each label in a row of the picture, 1 in the columns that it covers. */
type Row = Map<number, Uint8Array>;

function rowOf({ data, size }: LabelMap, { across, down }: View, { first, count }: Slab, y: number): Row {
  const row: Row = new Map();
  // The row's voxels are read along x, which runs either across the picture or through it.
  const isAcross = across === 0;
  const [downStride, lineStride] = down === 1 ? [size[0], size[0] * size[1]] : [size[0] * size[1], size[0]];
  const [whole, slab] = [
    [0, size[across]],
    [first, first + count],
  ];
  const [[xFrom, xTo], [lineFrom, lineTo]] = isAcross ? [whole, slab] : [slab, whole];
  let last = 0;
  let covered: Uint8Array = new Uint8Array();
  for (let line = lineFrom; line < lineTo; line++) {
    const start = y * downStride + line * lineStride;
    for (let x = xFrom; x < xTo; x++) {
      const label = data[start + x];
      if (label === 0) continue;
      if (label !== last) row.set((last = label), (covered = row.get(label) ?? new Uint8Array(size[across])));
      covered[isAcross ? x : line] = 1;
    }
  }
  return row;
}

export function silhouettesOf(labels: LabelMap, view: View, slab: Slab): Silhouette[] {
  const [columns, rows] = [labels.size[view.across], labels.size[view.down]];
  const found = new Map<number, Silhouette>();
  const empty = new Uint8Array(columns);
  let before: Row = new Map();
  for (let y = 0; y <= rows; y++) {
    const row: Row = y < rows ? rowOf(labels, view, slab, y) : (new Map() as Row);
    for (const label of new Set([...before.keys(), ...row.keys()])) {
      if (!found.has(label)) found.set(label, { label, area: [], outline: [] });
      const { area, outline } = found.get(label)!;
      const [here, last] = [row.get(label) ?? empty, before.get(label) ?? empty];
      for (let x = 0, runStart = 0; x < columns; x++) {
        if (here[x] !== last[x]) outline.push(x, y, 1, 0);
        if (!here[x]) continue;
        if (x === 0 || !here[x - 1]) outline.push((runStart = x), y, 0, 1);
        if (x < columns - 1 && here[x + 1]) continue;
        outline.push(x + 1, y, 0, 1);
        area.push(runStart, y, x + 1 - runStart, 1);
      }
    }
    before = row;
  }
  return [...found.values()].sort((a, b) => a.label - b.label);
}
