// For tomokit's own packages: not part of the public API.
export { describeModels } from './page/models.js';
export { colourOf } from './pictures/segmentation-overview.js';
export type { View } from './pictures/views.js';
export { views } from './pictures/views.js';
export type { CheckPage } from './page/render-check.js';
export { renderCheckPage } from './page/render-check.js';
export { renderCurves } from './page/render-curves.js';
export { describeComparison } from './page/render-comparison.js';
export { cautionsOf, policyOf } from './policy.js';
export type { TextTable } from './result-table.js';
export { probability, tableText } from './result-table.js';
export { comparisonPolicy, comparisonTable } from './tables/comparison-tables.js';
export { describeCases, groupTables, summaryTable } from './tables/summary.js';
