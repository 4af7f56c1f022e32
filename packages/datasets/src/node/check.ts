import { type Finding, type Volume, TomokitError, isTomokitError, valueRange } from '@tomokit/volume';
import { tracked, warning } from '@tomokit/volume/internal';
import { type Path, readVolume, readVolumeInfo } from '@tomokit/volume-io/node';
import { shownPath } from '@tomokit/volume-io/node/internal';
import { toPath } from '@tomokit/volume/node/internal';
import { type Case, type Dataset, type ReferenceColumn, healthy } from '../dataset.js';
import type { LabelNames } from '../label-names.js';
import type { Lesions } from '../lesions.js';
import { organFindings } from './organ-findings.js';
import { leakingCases } from '../splits.js';
import { ifPresent } from './folders.js';
import { namesAneurysm } from './lesion-masks.js';
import { loadLesions } from './lesions.js';
import { type CaseOrgans, loadOrgans } from './organs.js';
import { withoutPaths } from './private-names.js';
import { type DatasetOptions, surveyDataset } from './read-dataset.js';
import { scanHash } from './scan-hash.js';
import { type OrganSurvey, assessOrgans } from './survey-organs.js';

/** A problem that `checkDataset` found. An `error` would stop training or scoring, or make them wrong. */
export interface Problem extends Omit<Finding, 'severity'> {
  readonly severity: Finding['severity'] | 'error';
  /** Absent if it is about the whole cohort. */
  readonly case?: string;
}

/** A case whose scan could be read, with those of its references that could be read too. */
export interface CheckedCase {
  readonly entry: Case;
  /** Its place in the cohort, from 0. */
  readonly index: number;
  readonly scan: Volume;
  /** The references that the cohort is checked for, whether or not this case has them. */
  readonly columns: readonly ReferenceColumn[];
  readonly lesions?: Lesions;
  readonly organs?: CaseOrgans;
}

/** What `checkDataset` checks. */
export interface CheckOptions extends Omit<DatasetOptions, 'checkFiles'> {
  /** Which reference to check. Default: those that the cohort has. */
  readonly column?: ReferenceColumn;
  /** The names for organ label maps that have none from any other source. */
  readonly fallback?: LabelNames;
  /** Extra checks to run on each case. A `TomokitError` that one throws becomes a problem of that case. */
  readonly checks?: readonly ((checked: CheckedCase) => readonly Problem[] | Promise<readonly Problem[]>)[];
}

/** The counts of aneurysms in a data set. An annotation that cannot be loaded is not counted. */
export interface AneurysmCounts {
  /** The numbers of annotated cases with and without an aneurysm. */
  readonly casesWith: number;
  readonly casesWithout: number;
  readonly aneurysms: number;
  /** Treated or uncertain ones, which are not among `aneurysms`. */
  readonly ignored: number;
}

/** A cohort with all of its problems. */
export interface DatasetCheck extends Pick<Dataset, 'cases' | 'layout'> {
  readonly columns: readonly ReferenceColumn[];
  readonly organs: readonly string[];
  /** Absent unless annotations were checked. */
  readonly aneurysms?: AneurysmCounts;
  readonly problems: Problem[];
}

const error = (code: string, message: string): Problem => ({ severity: 'error', code, message });

/** A folder of masks can serve either task. It is taken for organs unless its labels name aneurysms. */
function columnsOf(cases: readonly Case[]): ReferenceColumn[] {
  const isOfAneurysms = ({ labelNames = {} }: Case) => Object.values(labelNames).some(namesAneurysm);
  const hasAneurysms = cases.some(
    (one) => one.annotation && (one.annotation !== one.label || isOfAneurysms(one)),
  );
  // When a saved reading replaces an aneurysm mask, the mask stays as `label`, but holds no organs.
  const hasOrgans = cases.some(
    (one) => one.label && (!hasAneurysms || (one.annotation !== one.label && !isOfAneurysms(one))),
  );
  return [...(hasAneurysms ? (['annotation'] as const) : []), ...(hasOrgans ? (['label'] as const) : [])];
}

interface Cohort extends Pick<CheckOptions, 'checks'>, Pick<DatasetCheck, 'columns'> {
  readonly survey: OrganSurvey;
  /** The first case with each hash. */
  readonly scans: Map<string, string>;
  readonly counts: Record<keyof AneurysmCounts, number>;
}

async function checkCase(
  entry: Case,
  index: number,
  { columns, survey, scans, counts, checks = [] }: Cohort,
): Promise<Problem[]> {
  const problems: Problem[] = [];

  async function attempt<Result>(work: () => Result | Promise<Result>): Promise<Result | undefined> {
    try {
      return await work();
    } catch (failure) {
      if (!isTomokitError(failure)) throw failure;
      problems.push(error(failure.code, failure.message));
      return undefined;
    }
  }

  async function reference<Loaded extends { findings: Finding[] }>(
    column: ReferenceColumn,
    load: (entry: Case) => Promise<Loaded>,
  ) {
    const path = entry[column];
    if (!columns.includes(column)) return undefined;
    if (!path)
      problems.push(warning('unread', `it has no ${column}, so it is neither trained on nor scored`));
    // The listing has reported a missing file.
    if (!path || (path !== healthy && !(await attempt(() => ifPresent(path))))) return undefined;
    const loaded = await attempt(() => load(entry));
    problems.push(...(loaded?.findings ?? []));
    // Resampling brings out the mask's other problems, and lets a picture show how far off it is.
    const isMismatch = !loaded && !entry.resample && problems.at(-1)?.code === 'grid-mismatch';
    return isMismatch ? attempt(() => load({ ...entry, resample: true })) : loaded;
  }

  const info =
    entry.image &&
    (await attempt(
      async () =>
        (await ifPresent(entry.image)) &&
        readVolumeInfo(entry.image, { prefer: entry.prefer, volume: entry.volume }),
    ));
  if (!info) return problems;
  problems.push(...info.findings);
  const scan = await attempt(async () => {
    const volume = await readVolume(entry.image, { prefer: entry.prefer, volume: entry.volume });
    const [lowest, highest] = valueRange(volume.data);
    if (lowest < highest) return volume;
    throw new TomokitError('bad-input', `the scan is blank: every voxel is ${lowest}`, {
      file: await shownPath(entry.image),
    });
  });
  const lesions = await reference('annotation', loadLesions);
  if (lesions) {
    counts[lesions.aneurysms.length > 0 ? 'casesWith' : 'casesWithout']++;
    counts.aneurysms += lesions.aneurysms.length;
    counts.ignored += lesions.ignored.length;
  }
  const outlined = await reference('label', (one) => loadOrgans(one, survey));
  if (outlined) problems.push(...organFindings(entry, outlined));
  if (!scan) return problems;

  const print = scanHash(scan);
  if (scans.has(print))
    problems.push(error('duplicate', `its scan is a duplicate of that of ${scans.get(print)}`));
  else scans.set(print, entry.name);
  for (const check of checks)
    problems.push(
      ...((await attempt(() => check({ entry, index, scan, columns, lesions, organs: outlined }))) ?? []),
    );
  return problems;
}

/** Reads every file of a data set, and lists all problems. It throws only if the cases cannot be listed. */
export async function checkDataset(path: Path, options: CheckOptions = {}): Promise<DatasetCheck> {
  const { layout, listed, findings } = await surveyDataset(toPath(path), options);
  const cases = listed.map(({ entry }) => entry);
  const columns = options.column ? [options.column] : columnsOf(cases);
  const survey = await assessOrgans(columns.includes('label') ? cases : [], options);
  const { organs, fault } = survey;
  const counts = { casesWith: 0, casesWithout: 0, aneurysms: 0, ignored: 0 };
  const cohort = { ...options, columns, survey, counts, scans: new Map<string, string>() };
  const leaking = new Set(leakingCases(cases));
  const problems: Problem[] = [...findings, ...survey.findings];
  if (fault) {
    const mayBeAneurysms =
      !options.column && cases.some(({ annotation, label }) => label && annotation === label);
    problems.push(
      error('unnamed', fault.message + (mayBeAneurysms ? '. For aneurysms, add --task aneurysm' : '')),
    );
  }
  for await (const [index, { entry, line, faults = [] }] of tracked(listed, 'cases', options)) {
    const own = [
      ...faults.map((fault) => error('listing', line ? `line ${line}: ${fault}` : fault)),
      ...(leaking.has(entry)
        ? [error('patient-in-two-splits', 'its patient also has a validation or test case')]
        : []),
      ...(await checkCase(survey.cases[index] ?? entry, index, cohort)),
    ];
    for (const problem of own)
      problems.push({ case: entry.name, ...problem, message: await withoutPaths(problem.message, entry) });
  }
  return {
    layout,
    cases,
    columns,
    organs,
    aneurysms: columns.includes('annotation') ? counts : undefined,
    problems,
  };
}
