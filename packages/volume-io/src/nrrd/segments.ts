import { type Segment, damagedHeader } from '../header.js';
import type { Fields } from '../text-header.js';

/** 3D Slicer's segments. Before version 4.11 it stated no layers: each segment had its own, with the label 1. */
export function readSegments(pairs: Fields, layers: number): Segment[] {
  const numbers = new Set(
    pairs.names().flatMap((name) => /^segment(\d{1,5})_(id|name)$/.exec(name)?.[1] ?? []),
  );
  return [...numbers]
    .sort((a, b) => +a - +b)
    .map((number) => {
      const key = (field: string): string => `Segment${number}_${field}`;
      const name = pairs.text(key('Name')) ?? pairs.text(key('ID')) ?? '';
      const label = pairs.optionalWholeNumber(key('LabelValue'), 1, 2 ** 31 - 1);
      const layer = pairs.optionalWholeNumber(key('Layer'), 0) ?? (label === undefined ? +number : 0);
      if (layer >= layers)
        throw damagedHeader(`segment ${number} is in layer ${layer}, which the file lacks`);
      return {
        name: name.replace(/\\(\\|n)|\p{Cc}/gu, (_, escaped) => (escaped === '\\' ? '\\' : ' ')),
        label: label ?? 1,
        layer,
      };
    });
}
