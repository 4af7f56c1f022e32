/** Red, green and blue from 0 to 1. Hues are a golden angle apart, as viewers would draw every label grey. */
export const colourOf = (label: number): string[] =>
  [0, 1, 2].map((third) => (0.6 + 0.35 * Math.cos(2.4 * label + (2 * Math.PI * third) / 3)).toFixed(3));
