export type { Starter, StarterName } from './starters.js';
export { starters } from './starters.js';
