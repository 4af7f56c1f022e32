import { groupBy } from '@tomokit/volume/internal';
import type { Slice } from './instance.js';
import { depthsOf, evenIndices, inOrderOfPosition } from './placement.js';

/** Slices that share their size, orientation and pixel spacing, rounding aside. */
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
          sizeOf(other) === sizeOf(slice) && other.plane.every((n, i) => Math.abs(n - slice.plane[i]) < 5e-4),
      );
    if (like) group.forEach((member) => like.push(member));
    else groups.push(group);
  }
  return groups;
}

/** Takes apart echoes or phases that cover the same ground. Acquisitions that follow on stay one stack. */
function byVariant(slices: Slice[], from = 0): Slice[][] {
  // MR may acquire odd and even slices apart. In CT those would be two phases.
  const mayInterleave = slices[0].instance.modality === 'MR';
  if (
    from === slices[0].variant.length ||
    (mayInterleave && evenIndices(depthsOf(slices), slices.length - 1))
  )
    return [slices];
  const variants = slices.map(({ variant }) => variant[from]);
  const parts = groupBy(slices, ({ variant }) => variant[from]);
  const changes = variants.filter((variant, i) => i > 0 && variant !== variants[i - 1]).length;
  const areInterleaved = changes >= 2 * parts.length - 1;
  return (areInterleaved ? parts : [slices]).flatMap((part) => byVariant(part, from + 1));
}

/** The stacks of one series, each in order of position. Of copies of one image, the first is kept. */
export function stacksOf(slices: readonly Slice[]): Slice[][] {
  const identity = (slice: Slice): unknown =>
    slice.instance.uid
      ? [slice.instance.uid, slice.frame, slice.position, slice.plane, slice.variant].join()
      : slice;
  const distinct = groupBy(slices, identity).map(([first]) => first);
  return byPlane(distinct).flatMap((group) => byVariant(inOrderOfPosition(group)));
}
