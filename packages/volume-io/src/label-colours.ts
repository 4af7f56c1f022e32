/** A label's RGB colour, from 0 to 1, in hues a golden angle apart. Without one, viewers draw it grey. */
export const colourOf = (label: number): string[] =>
  [0, 1, 2].map((third) => (0.6 + 0.35 * Math.cos(2.4 * label + (2 * Math.PI * third) / 3)).toFixed(3));
