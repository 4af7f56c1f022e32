import type { Words } from './frames.js';
import type { Slice } from './slice.js';

const [airHu, mostAirHu] = [-1024, -1000];
/** Only metal on an extended scale gives more. */
const mostHu = 3071;

/**
 * Gives the pixels outside the field of view the value of air, unless they are that low already. `values` are
 * `words` rescaled.
 */
export function clearPadding(
  { instance, pixels, slope, intercept }: Slice,
  words: Words,
  values: Float64Array,
): void {
  const { columns, rows, bitsStored, isSigned } = pixels;
  const isCt = instance.modality === 'CT';
  const corners = [0, columns - 1, (rows - 1) * columns, rows * columns - 1];
  // Undeclared negative padding wraps round in an unsigned CT, and shows as impossibly dense corners.
  const isWrapped =
    isCt &&
    corners.every((at) => words[at] === words[0] && values[at] > 2 ** 14) &&
    words[0] >= 2 ** 15 &&
    words[0] <= 2 ** 16 + mostAirHu &&
    values[(rows >> 1) * columns + (columns >> 1)] <= mostHu;
  const range = pixels.padding ?? (isWrapped ? [words[0], words[0]] : undefined);
  if (!range) return;
  const signed = (word: number): number => (isSigned ? (word << 16) >> 16 : word);
  const [low, high] = range.map(signed).sort((a, b) => a - b);
  const rescaled = [low, high].map((stored) => stored * (slope || 1) + intercept);
  // Padding may use more bits than the pixels, and masking them off would have made it tissue.
  const isMasked = low < (isSigned ? -(2 ** (bitsStored - 1)) : 0) || high >= 2 ** (bitsStored - +isSigned);
  if (!isMasked && Math.max(...rescaled) <= (isCt ? mostAirHu : 0)) return;
  const isPadding = (at: number): boolean => signed(words[at]) >= low && signed(words[at]) <= high;
  const background = isCt ? airHu : 0;
  if (isMasked || Math.min(...rescaled) > (isCt ? mostHu : 2 ** 15 - 2)) {
    for (let at = 0; at < values.length; at++) if (isPadding(at)) values[at] = background;
  } else if (corners.every(isPadding)) {
    // Tissue may have this value too, so clear only the runs that touch the left or right edge.
    for (let start = 0; start < values.length; start += columns) {
      let [left, right] = [start, start + columns - 1];
      while (left <= right && isPadding(left)) values[left++] = background;
      while (left < right && isPadding(right)) values[right--] = background;
    }
  }
}
