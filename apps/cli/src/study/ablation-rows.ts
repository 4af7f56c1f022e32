import { basename } from 'node:path';
import type { AneurysmRecipe } from '@tomokit/aneurysm-detection';
import type { AblationRow, Evaluation, Figure } from '@tomokit/experiments';
import type { TaskOptions } from '@tomokit/volume';
import { startBackend } from '../backend.js';
import { scoreFolder } from '../scoring/options.js';
import type { Cost } from './cost.js';
import { type Arm, type Plan, casesNamed, testCases } from './plan.js';

/** Another tool's predictions, as a further row. */
export interface Other {
  readonly name: string;
  readonly folder: string;
}

interface Source extends Other {
  readonly arm?: Arm;
}

type Figures = (evaluation: Evaluation, index: number) => Figure[];

/** The other cases are there to show which organs the cohort outlines. */
export function scoreTestCases(plan: Plan, folder: string, task: TaskOptions = {}): Promise<Evaluation> {
  const tested = new Set(testCases(plan));
  const cases = plan.cases.map((entry) => ({
    ...entry,
    split: tested.has(entry) ? ('test' as const) : undefined,
  }));
  return scoreFolder(plan.task, { cases }, folder, { ...task, split: 'test' });
}

async function aneurysmColumns(plan: Plan, sources: readonly Source[], task: TaskOptions): Promise<Figures> {
  const { paperNegatives } = await import('@tomokit/aneurysm-detection');
  const { aneurysmFigures } = await import('@tomokit/experiments');
  const { scorePatches } = await import('@tomokit/experiments/node');
  await startBackend(plan.options);
  const test = testCases(plan).map(({ name }) => name);
  const [{ validation }] = plan.folds;
  const scores = await scorePatches(
    casesNamed(plan, [...validation, ...test]),
    sources.map(({ folder, arm }) => ({
      folder,
      threshold: (arm?.recipe as AneurysmRecipe | undefined)?.threshold ?? 0.5,
    })),
    { ...task, negativesOf: paperNegatives },
  );
  return (evaluation, i) =>
    evaluation.task === 'aneurysm'
      ? aneurysmFigures(evaluation, validation.length > 0 ? validation : test, scores[i])
      : [];
}

/** Scores the finished arms and the other tools. Any other variant gets a row without figures. */
export async function scoreRows(
  plan: Plan,
  arms: readonly Arm[],
  others: readonly Other[],
  costs: ReadonlyMap<string, Cost> | undefined,
  task: TaskOptions,
): Promise<AblationRow[]> {
  const { organFigures } = await import('@tomokit/experiments');
  const sources: Source[] = [
    ...arms.map((arm) => ({ name: arm.variant.name, folder: arm.predictions, arm })),
    ...others,
  ];
  const figuresOf: Figures = costs
    ? (evaluation, i) =>
        evaluation.task === 'organs' ? organFigures(evaluation, costs.get(sources[i].name)) : []
    : await aneurysmColumns(plan, sources, task);
  const runs: (AblationRow['runs'][number] & { name: string })[] = [];
  for (const [i, { name, folder, arm }] of sources.entries()) {
    const evaluation = await scoreTestCases(plan, folder, task);
    runs.push({ name, seed: arm?.seed, evaluation, figures: figuresOf(evaluation, i) });
  }
  const described = others.map(({ name, folder }) => ({
    name,
    description: `predictions in ${basename(folder)}`,
  }));
  return [...plan.variants, ...described].map(({ name, description }) => ({
    name,
    description,
    runs: runs.filter((run) => run.name === name),
  }));
}
