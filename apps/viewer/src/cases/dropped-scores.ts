import { parseScores } from '@tomokit/experiments';
import { listMistakes } from '@tomokit/report';
import type { FolderEvaluation } from '../api.js';

/** The mistakes in the `scores.json` of `tomokit evaluate aneurysm`. Organs' scores have no places to visit. */
export function evaluationOf(text: string): FolderEvaluation | undefined {
  const scores = parseScores(text);
  if (scores.task !== 'aneurysm') return undefined;
  const mistakes = listMistakes(scores).map((mistake) => ({ ...mistake, sizeMm: mistake.diameterMm }));
  return { task: 'aneurysm', mistakes, dice: [] };
}
