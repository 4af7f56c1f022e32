import { join } from 'node:path';
import { metricsFile } from './log.js';

const names = {
  model: 'model.safetensors',
  // A run with validation also saves whichever of these two is not `model`.
  best: 'best.safetensors',
  last: 'last.safetensors',
  metrics: metricsFile,
  curves: 'curves.html',
  record: 'run.json',
  checkpoint: 'checkpoint.safetensors',
  config: 'resolved.yaml',
  split: 'split.json',
  schema: 'resolved.schema.json',
};

/** The paths in a run's folder. */
export const runFiles = (out: string): typeof names =>
  Object.fromEntries(Object.entries(names).map(([key, name]) => [key, join(out, name)])) as typeof names;
