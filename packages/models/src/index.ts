export type { PublishedModel, PublishedName } from './published.js';
export { publishedModels } from './published.js';
export type { Starter, StarterName } from './starters.js';
export { starters } from './starters.js';
