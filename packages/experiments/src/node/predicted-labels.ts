// What the numbers in predicted label maps mean.
import type { Case, LabelNames, Naming, Regions } from '@tomokit/datasets';
import { disagreement, formatLabelNames, namingOption } from '@tomokit/datasets/internal';
import {
  type Layer,
  inferNames,
  layersOrNone,
  namedLayers,
  namesOfLayer,
} from '@tomokit/datasets/node/internal';
import { type Confusion, dice } from '@tomokit/metrics-kappa';
import { type Finding, type TaskOptions, TomokitError } from '@tomokit/volume';
import type { Plan } from './score-cases.js';

export const predictionFlag = '--pred-labels';

export interface PredictedLabels {
  /** All the label names in the predictions. */
  readonly names: string[];
  readonly regions?: Regions;
  /** The numbering assumed for predictions without label names, if there are any. */
  readonly assumed?: Naming;
  readonly findings: Finding[];
  open(path: string, entry: Case): Promise<Layer[]>;
}

/** The numbering that the references share. Slicer's files, mask folders and conflicting cases give none. */
async function referenceNumbering(cases: Plan['cases']): Promise<Naming | undefined> {
  let shared: Naming | undefined;
  for (const { entry } of cases) {
    const map = (await layersOrNone(entry)).find(
      ({ names, isSlicer }) => names instanceof Object && !isSlicer,
    );
    const labelNames: LabelNames | undefined = entry.labelNames ?? map?.names;
    if (!labelNames) continue;
    if (disagreement(labelNames, shared?.labelNames ?? {}) !== undefined) return undefined;
    shared = {
      labelNames: { ...labelNames, ...shared?.labelNames },
      regions: shared?.regions ?? map?.regions,
    };
  }
  return shared;
}

interface NameOptions extends TaskOptions {
  readonly predictionNames?: LabelNames;
  readonly names?: LabelNames;
}

async function assumedNumbering(
  cases: Plan['cases'],
  unnamed: readonly Layer[],
  options: NameOptions,
): Promise<{ assumed: Naming; reason: string }> {
  const shared = (await referenceNumbering(cases)) ?? (options.names && { labelNames: options.names });
  if (shared) return { assumed: shared, reason: "they are read as the reference's" };
  const { held, names } = await inferNames(unnamed, options);
  if (names || held.length === 0)
    return { assumed: { labelNames: names ?? {} }, reason: 'by their sizes and places they are' };
  throw new TomokitError(
    'bad-input',
    `nothing says what the predictions' numbers mean, and the references share no numbering: add ${namingOption(predictionFlag, held)} (predictionNames in a program), where NAME is the structure`,
  );
}

const scanOf = ({ image, resample }: Case) => ({ image, resample });

export async function predictedLabels(cases: Plan['cases'], options: NameOptions): Promise<PredictedLabels> {
  const given = {
    labelNames: options.predictionNames,
    flag: predictionFlag,
    prefer: cases.at(0)?.entry.prefer,
  };
  const layers: Layer[] = [];
  for (const { entry, prediction } of cases) {
    if (entry.label && prediction)
      layers.push(...(await layersOrNone({ ...given, ...scanOf(entry), label: prediction })));
  }
  const unnamed = layers.filter(({ names }) => !names);
  const { assumed, reason } = unnamed.length > 0 ? await assumedNumbering(cases, unnamed, options) : {};
  const list = formatLabelNames(assumed?.labelNames ?? {});
  const message = `the predictions do not name their labels; ${reason}: ${list}`;
  return {
    names: [...new Set(layers.flatMap(namesOfLayer))],
    regions: layers.find(({ regions }) => regions)?.regions,
    assumed,
    findings: list ? [{ severity: 'note', code: 'assumed-numbering', message }] : [],
    open: (path, entry) => namedLayers(path, { ...given, ...scanOf(entry) }, assumed),
  };
}

/** Throws if, over the cohort, a predicted label mostly overlaps another organ: the numbering must differ. */
export function assertNumberedAlike(pooled: Confusion, organs: readonly string[], names: LabelNames): void {
  const { classes, counts } = pooled;
  const labels = organs.map((_, i) => i + 1);
  const sizeOf = (cell: (other: number) => number) =>
    [0, ...labels].reduce((sum, other) => sum + counts[cell(other)], 0);
  const drawn = labels.map((label) => sizeOf((other) => label * classes + other));
  const swaps = labels.flatMap((found) => {
    const size = sizeOf((other) => other * classes + found);
    const diceWith = (label: number) => (2 * counts[label * classes + found]) / (size + drawn[label - 1]);
    const truth = labels.find((label) => diceWith(label) > Math.max(0.5, 2 * dice(pooled, found)));
    return truth ? `${organs[found - 1]} is the reference's ${organs[truth - 1]}` : [];
  });
  if (swaps.length === 0) return;
  throw new TomokitError(
    'bad-input',
    `the predictions seem to have another numbering than the reference: what would be their ${swaps.join(', and ')}. Name their numbers with ${predictionFlag} (predictionNames in a program); if they are numbered alike, add ${namingOption(predictionFlag, [], names)}`,
  );
}
