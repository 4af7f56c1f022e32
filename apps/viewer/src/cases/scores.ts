import type { ScanId } from '@tomokit/datasets';
import { type Evaluation, parseScores, summariseOrgans } from '@tomokit/experiments';
import { type Mistake, listMistakes } from '@tomokit/report';
import type { FolderScores } from '../api.js';

/** A mistake, or for organs a case with its mean Dice. */
type Fault = Mistake | { readonly case: string; readonly dice: number };

export type Stop = Fault & {
  /** Identifies the scan that was scored. Absent in the scores of an earlier tomokit. */
  readonly scan?: ScanId;
  readonly trainedOn?: boolean;
  /** The served case that it belongs to, if any. Absent if the scores were dropped on the page. */
  readonly served?: { readonly name?: string; readonly isProven: boolean };
};

function worstFirst(scores: Evaluation): Fault[] {
  if (scores.task === 'aneurysm') return listMistakes(scores);
  return scores.cases
    .flatMap(({ name, score }) =>
      score ? { case: name, dice: summariseOrgans([score]).overall.dice.mean } : [],
    )
    .filter(({ dice }) => !Number.isNaN(dice))
    .sort((a, b) => a.dice - b.dice);
}

/** The worklist of a `scores.json`, worst first: each "stop" is a mistake, or an organ case with its Dice. */
export function stopsOf(text: string, found?: FolderScores): { task: string; stops: Stop[] } {
  const scores = parseScores(text);
  const [cases, names] = [new Map([...scores.cases].map((one) => [one.name, one])), new Map(found?.cases)];
  const stops = worstFirst(scores).map((fault) => {
    const { scan, trainedOn } = cases.get(fault.case)!;
    return {
      ...fault,
      scan,
      trainedOn,
      served: found && { name: names.get(fault.case), isProven: found.isProven },
    };
  });
  return { task: scores.task, stops };
}
