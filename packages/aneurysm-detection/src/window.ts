import type { Levels } from './levels.js';
import type { Processing } from './recipe.js';

/** The scan's values that the network sees as 0 and as 1. */
export type Window = readonly [low: number, high: number];

/** Where `vessel-contrast` puts tissue and large arteries, so that air is near 0 and little is clipped. */
export const tissueLevel = 0.125;
const arteryLevel = 0.75;

export function chooseWindow(levels: Levels, scaling: Processing['scaling']): Window {
  const { lowest, surroundings, artery, highest } = levels;
  if (scaling === 'min-max') return [lowest, highest];
  const width = (artery - surroundings) / (arteryLevel - tissueLevel);
  return [surroundings - tissueLevel * width, surroundings + (1 - tissueLevel) * width];
}
