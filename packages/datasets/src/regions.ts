import type { Regions } from './label-names.js';
import { findOrgan } from './organ-names.js';

const regionsWith = (regions: Regions, numbers: readonly number[]): string[] =>
  Object.keys(regions)
    .filter((name) => numbers.every((label) => regions[name].includes(label)))
    .sort((a, b) => regions[a].length - regions[b].length);

/** The regions that hold a number of their own map, from the smallest. */
export const regionsOfLabel = (regions: Regions = {}, label: number): string[] =>
  regionsWith(regions, [label]);

/** The regions that hold an organ of another map, which is matched by its name. */
export function regionsOfOrgan(regions: Regions = {}, organ: string): string[] {
  const numbers = Object.values(regions)[findOrgan(organ, Object.keys(regions))] as number[] | undefined;
  return numbers ? regionsWith(regions, numbers) : [];
}
