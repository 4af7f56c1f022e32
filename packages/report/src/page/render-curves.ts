import { type TrainingLog, trainingFigures } from '../figures/training-figures.js';
import { createDocument } from './document.js';
import { list, page } from './parts.js';

/** An HTML page of one run's training curves, below the status `lines`. It reloads while `isRunning`. */
export function renderCurves(log: TrainingLog, lines: readonly string[], isRunning: boolean): string {
  const html = page('tomokit training', [list(lines), createDocument().figures(trainingFigures([log]))]);
  return isRunning ? html.replace('<title>', '<meta http-equiv="refresh" content="30">\n<title>') : html;
}
