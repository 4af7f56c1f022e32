import { parseScores, summariseOrgans } from '@tomokit/experiments';
import { type Mistake, listMistakes } from '@tomokit/report';

/** A mistake, or for organs a case with its mean Dice. */
export type Stop = Mistake | { readonly case: string; readonly dice: number };

export interface Evaluation {
  readonly task: 'aneurysm' | 'organs';
  /** The worst first. */
  readonly stops: readonly Stop[];
}

/** What to look at in the `scores.json` of `tomokit evaluate`. */
export function evaluationOf(text: string): Evaluation {
  const scores = parseScores(text);
  if (scores.task === 'aneurysm') return { task: 'aneurysm', stops: listMistakes(scores) };
  const stops = scores.cases
    .flatMap(({ name, score }) =>
      score ? { case: name, dice: summariseOrgans([score]).overall.dice.mean } : [],
    )
    .filter(({ dice }) => !Number.isNaN(dice))
    .sort((a, b) => a.dice - b.dice);
  return { task: 'organs', stops };
}
