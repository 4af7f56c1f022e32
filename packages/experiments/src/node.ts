export type { AneurysmEvaluationOptions } from './node/evaluate-aneurysms.js';
export { evaluateAneurysms } from './node/evaluate-aneurysms.js';
export type { OrganEvaluationOptions, ScoredMaps } from './node/evaluate-organs.js';
export { evaluateOrgans } from './node/evaluate-organs.js';
