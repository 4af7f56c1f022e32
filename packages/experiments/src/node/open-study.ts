import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { Case, LabelNames, ReferenceColumn } from '@tomokit/datasets';
import { namedAsIn } from '@tomokit/datasets/node/internal';
import { type Finding, type TaskOptions, TomokitError } from '@tomokit/volume';
import { aboutFile } from '@tomokit/volume/internal';
import { z } from 'zod';
import { type Assignment, type Fold, checkAssignment, foldsOf } from '../folds.js';
import { someNames } from '../pair-cases.js';
import { selectStudyCases } from './study-cases.js';
import { readStored, writeStored } from './stored.js';
import {
  type SplitChoice,
  defaultFolds,
  drawSplit,
  duplicateFindings,
  readSplit,
  tieCases,
  writeSplit,
} from './study-split.js';
import { type SurveyedCase, nameCases, surveyCases, surveyedSchema } from './survey-cases.js';

/** The settings, split and output folder of a cross-validation or an ablation. */
export interface StudyDesign extends SplitChoice, TaskOptions {
  readonly out: string;
  readonly column: ReferenceColumn;
  /** Whether the models learn from all of a case's channels, and not only from its `image`. */
  readonly takesChannels?: boolean;
  /** The names for organ label maps that have none from any other source. */
  readonly fallback?: LabelNames;
  /** A `split.json`, nnU-Net's `splits_final.json` or a table of splits, in place of the data set's own. */
  readonly splitFile?: string;
  /** The hashes of the scans that the starting model was trained on. A case among them is an error. */
  readonly trainingScans?: readonly string[];
  /** Any other settings that the results depend on. They must stay the same for a given folder. */
  readonly settings: object;
  /** Each variant's recipe. A later call may name other variants, but may not change one. */
  readonly recipes: Readonly<Record<string, unknown>>;
  /** The presets behind the recipes, by name. `study.json` keeps the first version of each. */
  readonly presets?: Readonly<Record<string, object>>;
}

/** A study's cases, and how they are split. */
export interface Study {
  readonly cases: readonly Case[];
  readonly split: Assignment;
  readonly folds: readonly Fold[];
  readonly findings: readonly Finding[];
}

const section = z.record(z.string(), z.unknown());
const recordSchema = z.object({
  settings: section,
  recipes: section,
  presets: z.record(z.string(), section).optional(),
  cases: z.array(surveyedSchema),
  split: section,
});

/** The `study.json` in a folder, if there is one. */
export const readStudyRecord = (out: string): Promise<z.infer<typeof recordSchema> | undefined> =>
  readStored(join(out, 'study.json'), recordSchema);

const contentsOf = (cases: readonly SurveyedCase[]) =>
  Object.fromEntries(
    cases.map(({ name, scan, channels, reference, grid }) => [
      name,
      { scan, channels: channels?.join(), reference, grid },
    ]),
  );

/** The path of the first value that differs, as in `training.rate`. */
function firstChange(earlier: unknown, now: unknown): string[] | undefined {
  if (!(earlier instanceof Object && now instanceof Object)) return earlier === now ? undefined : [];
  for (const key of new Set([...Object.keys(earlier), ...Object.keys(now)])) {
    const path = firstChange(earlier[key as keyof object], now[key as keyof object]);
    if (path) return [key, ...path];
  }
  return undefined;
}

function refuseChange(out: string, what: string, earlier: unknown, now: unknown): void {
  const path = firstChange(earlier, now);
  if (!path) return;
  const message = `the study here began with other ${what} (${path.join('.')} differs): repeat its command, or choose another --out`;
  throw new TomokitError('bad-argument', message, { file: out });
}

/**
 * Begins a study in an empty folder, with `study.json` and `split.json`, or opens the one that is there. It is
 * refused if a setting, a recipe, a scan or its grid, a reference or the split has changed.
 */
export async function openStudy(all: readonly Case[], design: StudyDesign): Promise<Study> {
  const { out, column, folds, by, seed, splitFile, signal, onProgress } = design;
  const [recordPath, splitPath] = [join(out, 'study.json'), join(out, 'split.json')];
  const earlier = await readStudyRecord(out);
  if (!earlier && (await readdir(out).catch(() => [])).some((name) => !name.startsWith('.'))) {
    throw new TomokitError('bad-argument', 'this holds other files, and no study: choose another --out', {
      file: out,
    });
  }
  const settings = { ...design.settings, folds: folds === 'default' ? defaultFolds : folds, by, seed };
  const recipes = { ...earlier?.recipes, ...design.recipes };
  if (earlier) {
    refuseChange(out, 'settings', earlier.settings, settings);
    refuseChange(out, 'settings', { ...recipes, ...earlier.recipes }, recipes);
  }

  const named = await nameCases(namedAsIn(Object.keys(earlier?.split ?? {}), all), design);
  const saved = splitFile === undefined ? await readSplit(splitPath) : undefined;
  const { cases, split: given, findings } = await selectStudyCases(named.cases, design, saved);
  const surveyed = await surveyCases(cases, {
    signal,
    onProgress,
    column,
    takesChannels: design.takesChannels,
    earlier: earlier?.cases,
  });
  if (earlier) refuseChange(out, 'cases', contentsOf(earlier.cases), contentsOf(surveyed));
  const seen = surveyed.filter(({ scan, channels = [scan] }) =>
    channels.some((hash) => design.trainingScans?.includes(hash)),
  );
  if (seen.length > 0) {
    const names = someNames(seen.map(({ name }) => name));
    const message = `the starting model was trained on ${names}, so no fold could hold them out: leave them out`;
    throw new TomokitError('bad-input', message);
  }
  const tied = tieCases(cases, surveyed, by);
  const split = given ?? drawSplit(tied, column, design);
  const source = splitFile ?? (split === saved ? splitPath : "the data set's split");
  await aboutFile(source, () => checkAssignment(split, tied));

  const presets = design.presets ? { ...design.presets, ...earlier?.presets } : earlier?.presets;
  const record = { settings, recipes, presets, cases: surveyed, split: Object.fromEntries(split) };
  if (earlier) refuseChange(out, 'folds', earlier.split, record.split);
  if (firstChange(earlier, record)) await writeStored(recordPath, record);
  if (!existsSync(splitPath)) await writeSplit(splitPath, split);
  return {
    cases,
    split,
    folds: foldsOf(split),
    findings: [...named.findings, ...findings, ...duplicateFindings(surveyed)],
  };
}
