import { organKey as keyOf } from '@tomokit/annotations/internal';
import { type LabelNames, namedLabels } from './label-names.js';

/** The value of the voxels that are neither learnt from nor scored. Organs are numbered below it. */
export const ignoreLabel = 255;

const isBackground = (name: string): boolean => keyOf(name).organ === 'background';

/** Whether the name stands for voxels to leave out. A "treated tumour" is an organ like any other. */
export const isIgnore = (name: string): boolean =>
  /^(ignored?|uncertain|treated)(label)?$/.test(keyOf(name).organ);

/** The index of `name` in `organs`, or −1. A side, such as the left kidney, falls back to the pair. */
export function findOrgan(name: string, organs: readonly string[]): number {
  const { organ, side } = keyOf(name);
  const keys = organs.map(keyOf);
  const exact = keys.findIndex((key) => key.organ === organ && key.side === side);
  return exact >= 0 ? exact : keys.findIndex((key) => key.organ === organ && !key.side);
}

/** Whether two names are one organ, or a pair and one of its sides. */
export const isRelated = (a: string, b: string): boolean =>
  findOrgan(a, [b]) === 0 || findOrgan(b, [a]) === 0;

/** The first label that two numberings give to different organs. A missing or ignored one never differs. */
export function disagreement(first: LabelNames, second: LabelNames): number | undefined {
  const differ = (...names: [string, string]) => !isRelated(...names) && distinctOrgans(names).length === 2;
  return namedLabels(first).find(([label, name]) => label in second && differ(name, second[label]))?.[0];
}

/** Whether `names` hold all of the organ: by its own name, or by both its sides. */
export function namesWholeOrgan(names: readonly string[], name: string): boolean {
  const { organ, side } = keyOf(name);
  const sides = names.map(keyOf).flatMap((key) => (key.organ === organ ? [key.side] : []));
  return sides.includes(side) || (!side && sides.includes('l') && sides.includes('r'));
}

/**
 * The distinct organs among `names`, in lower case and in their order. Left and right are joined if the
 * pair is itself among `names` or `others`, as a label for both cannot be taken apart.
 */
export function distinctOrgans(names: Iterable<string>, others: Iterable<string> = []): string[] {
  const own = [...new Set(names)].filter((name) => !isBackground(name) && !isIgnore(name));
  const pairs = new Map<string, string>();
  for (const name of [...own, ...others].reverse()) if (!keyOf(name).side) pairs.set(keyOf(name).organ, name);
  const organs = new Map<string, string>();
  for (const name of own) {
    const joined = pairs.get(keyOf(name).organ) ?? name;
    const key = JSON.stringify(keyOf(joined));
    if (!organs.has(key)) organs.set(key, joined.trim().toLowerCase());
  }
  return [...organs.values()];
}
