import { groupBy } from '@tomokit/volume/internal';
import { areEven, atEachPosition, inOrderOfPosition } from './depths.js';
import { fewestSlices, kindNamed } from './kinds.js';
import { canPlace } from './placement.js';
import { byRepeat, withoutCopies } from './repeats.js';
import { joinedSlabs, runsOf } from './slabs.js';
import { type Slice, type VariantKey, contrastKeys, slabKeys } from './slice.js';
import type { SliceReader } from './slice-values.js';

/** A stack's slices in order of position. `among` also has the copies and overlaps that were dropped. */
export interface SliceStack {
  readonly slices: Slice[];
  readonly among: Slice[];
}

const variantKeys: VariantKey[] = [...contrastKeys, ...slabKeys];
const mostStations = 4;

/** Slices that share their size, orientation and pixel spacing, rounding to three decimals aside. */
function byPlane(slices: readonly Slice[]): Slice[][] {
  const groups: Slice[][] = [];
  const sizeOf = ({ pixels }: Slice): number => pixels.columns * 2 ** 16 + pixels.rows;
  for (const group of groupBy(slices, (slice) => `${sizeOf(slice)} ${slice.plane.join()}`)) {
    const [slice] = group;
    // Looking back only so far keeps a series of many orientations from taking quadratic time.
    const like = groups
      .slice(-64)
      .find(
        ([other]) =>
          sizeOf(other) === sizeOf(slice) &&
          other.plane.every((n, i) => Math.abs(n - slice.plane[i]) < 1.1e-3),
      );
    if (like) group.forEach((member) => like.push(member));
    else groups.push(group);
  }
  return groups;
}

/** Splits off one or two images of another kind, if the stack is evenly spaced without them. */
function withStraysApart(slices: Slice[]): Slice[][] {
  if (areEven(slices)) return [slices];
  for (const key of ['type', 'thickness', ...slabKeys] as const) {
    const [main, ...strays] = groupBy(slices, ({ variant }) => variant[key]).sort(
      (a, b) => b.length - a.length,
    );
    // At an end, thicker slices or those of a further acquisition are a part of the scan.
    const areInside = key === 'type' || (main[0] === slices[0] && main.at(-1) === slices.at(-1));
    const count = slices.length - main.length;
    if (count < fewestSlices && main.length >= fewestSlices && areInside && areEven(main))
      return [main, ...strays];
  }
  return [slices];
}

/** Whether the parts interleave or share positions, rather than follow one another. */
function areMingled(slices: Slice[], key: VariantKey, parts: Slice[][]): boolean {
  // An evenly spaced stack can be interleaved volumes only if its parts are each even and equally long.
  if (
    !parts.every((part) => Math.abs(part.length - parts[0].length) <= 1 && areEven(part)) &&
    areEven(slices)
  )
    return false;
  const differs = (a: Slice, b: Slice): boolean => a.variant[key] !== b.variant[key];
  const changes = slices.filter((slice, i) => i > 0 && differs(slice, slices[i - 1])).length;
  const sharePlaces = atEachPosition(slices).some((place) => place.some((one) => differs(one, place[0])));
  // Some scanners number each image as an acquisition.
  return changes >= 2 * parts.length - 1 || (sharePlaces && parts.length <= slices.length / 2);
}

const whole = (slices: Slice[]): SliceStack => ({ slices, among: slices });

/** Splits echoes or phases that cover the same region. Consecutive slabs or acquisitions stay together. */
async function byVariant(among: Slice[], read: SliceReader, from = 0): Promise<SliceStack[]> {
  // MR may acquire odd and even slices apart. In CT those would be two phases.
  if (among[0].instance.modality === 'MR' && areEven(among)) return [whole(among)];
  if (from === variantKeys.length) {
    const distinct = await withoutCopies(among, read);
    const slices =
      atEachPosition(distinct).length < distinct.length ? joinedSlabs(runsOf(distinct)) : distinct;
    return slices ? [{ slices, among }] : byRepeat(distinct).map(whole);
  }
  const key = variantKeys[from];
  const parts = groupBy(among, ({ variant }) => variant[key]);
  const mayBeSlabs = from >= contrastKeys.length;
  // Table stations too far apart, or too far offset sideways, to form one stack.
  const areApart = (): boolean =>
    mayBeSlabs &&
    parts.length <= mostStations &&
    parts.every((part) => part.length >= fewestSlices && canPlace(part)) &&
    !canPlace(among);
  if (parts.length === 1 || !(areMingled(among, key, parts) || areApart()))
    return byVariant(among, read, from + 1);
  const stacks: SliceStack[] = [];
  for (const part of parts) for (const stack of await byVariant(part, read, from + 1)) stacks.push(stack);
  const slices = mayBeSlabs && joinedSlabs(stacks.map((stack) => stack.slices));
  return slices ? [{ slices, among }] : stacks;
}

/** Splits one series' slices into stacks. Of duplicate files with the same UID, the first is kept. */
export async function stacksOf(all: readonly Slice[], read: SliceReader): Promise<SliceStack[]> {
  const identity = (slice: Slice): unknown => {
    const { instance, frame, position, plane, variant } = slice;
    return instance.uid
      ? [instance.uid, instance.number, frame, position, plane, ...Object.values(variant)].join()
      : slice;
  };
  const distinct = groupBy(all, identity).map(([first]) => first);
  const kinds = groupBy(distinct, ({ variant, component }) => `${kindNamed(variant.type)} ${component}`);
  const stacks: SliceStack[] = [];
  for (const among of kinds.flatMap(byPlane).map(inOrderOfPosition)) {
    const found: SliceStack[] = [];
    for (const part of withStraysApart(await withoutCopies(among, read)))
      for (const stack of await byVariant(part, read)) found.push(stack);
    found.forEach((stack) => stacks.push(found.length === 1 ? { ...stack, among } : stack));
  }
  return stacks;
}
