import { type Finding, TomokitError, type Volume } from '@tomokit/volume';
import { wrongArgument } from '@tomokit/volume/internal';
import { readVolume } from '@tomokit/volume-io/node';
import type { Case, Dataset, ReferenceColumn } from '../dataset.js';
import type { Lesions } from '../lesions.js';
import { findOrgan, isRelated } from '../organ-names.js';
import { selectTrainingCases } from '../splits.js';
import { loadLesions } from './lesions.js';
import { type CaseOrgans, listOrgans, loadOrgans } from './organs.js';
import { type OrganSurveyOptions, surveyOrgans } from './survey-organs.js';

/** A case as a pipeline's training takes it. `load` reads its scan and its reference. */
export interface PipelineCase<Reference> {
  readonly name: string;
  load(): Promise<Reference & { readonly scan: Volume }>;
}

/** The options of `aneurysmCases`. */
export interface PipelineCaseOptions {
  /** Is told which cases are left out, and later what loading finds. A case's findings start with its name. */
  readonly onFinding?: (finding: Finding) => void;
}

/** The options of `organCases`. */
export interface OrganCaseOptions extends PipelineCaseOptions, OrganSurveyOptions {
  /** The model to fine-tune. An organ that it knows gets its spelling: `Kidney` becomes its `kidneys`. */
  readonly from?: { readonly metadata: { readonly labels: readonly string[] } };
}

function chooseCases(dataset: Dataset, column: ReferenceColumn, { onFinding }: PipelineCaseOptions): Case[] {
  if (!Array.isArray(dataset?.cases)) {
    throw wrongArgument(dataset, 'the data set', 'an object with cases', {
      path: 'read it with readDataset',
    });
  }
  const { cases, findings } = selectTrainingCases(dataset.cases, column);
  for (const finding of [...(dataset.findings ?? []), ...findings]) onFinding?.(finding);
  if (cases.length > 0) return cases;
  throw new TomokitError('bad-input', `no case can be trained on: each is held out, or has no ${column}`);
}

function toPipelineCase<Reference extends { readonly findings: readonly Finding[] }>(
  entry: Case,
  loadReference: (entry: Case) => Promise<Reference>,
  { onFinding }: PipelineCaseOptions,
): PipelineCase<Reference> {
  const { name } = entry;
  const tell = (finding: Finding) => onFinding?.({ ...finding, message: `${name}: ${finding.message}` });
  return {
    name,
    async load() {
      const scan = await readVolume(entry.image, { prefer: entry.prefer, onFinding: tell });
      const reference = await loadReference(entry);
      reference.findings.forEach(tell);
      return { ...reference, scan };
    },
  };
}

/** The cases for `trainAneurysmModel`: none that is unread or held out, or whose patient is. */
export function aneurysmCases(
  dataset: Dataset,
  options: PipelineCaseOptions = {},
): Promise<PipelineCase<Lesions>[]> {
  return Promise.resolve().then(() =>
    chooseCases(dataset, 'annotation', options).map((entry) => toPipelineCase(entry, loadLesions, options)),
  );
}

/**
 * The cases for `trainOrganModel`: none that is unlabelled or held out, or whose patient is. Organs are matched by
 * name, so every map gets the same numbering, which `names` gives.
 */
export async function organCases(
  dataset: Dataset,
  options: OrganCaseOptions = {},
): Promise<(PipelineCase<CaseOrgans> & { readonly names: readonly string[] })[]> {
  const { from, onFinding } = options;
  if (from && !from.metadata)
    throw wrongArgument(from, 'from', 'a model', { path: 'read it with loadModel' });
  const chosen = new Set(chooseCases(dataset, 'label', options));
  const survey = await surveyOrgans(dataset.cases, options);
  for (const finding of survey.findings) onFinding?.(finding);
  const cases = survey.cases.filter((_, i) => chosen.has(dataset.cases[i]));
  const known = from?.metadata.labels ?? [];
  // Sides that nobody outlined are no reason to part the model's pair.
  const spelt = (organ: string) =>
    known.find(
      (name) =>
        findOrgan(organ, [name]) === 0 &&
        (findOrgan(name, [organ]) === 0 ||
          survey.organs.every((side) => !isRelated(side, name) || survey.notOutlined.includes(side))),
    ) ?? organ;
  const named = (await listOrgans(cases)).filter((organ) =>
    survey.organs.some((one) => isRelated(one, organ)),
  );
  const organs = [...new Set(named.map(spelt))];
  const notOutlined = survey.notOutlined.map(spelt);
  const load = (entry: Case) => loadOrgans(entry, { organs, notOutlined });
  // Listing passes over a map that cannot be read. Loading one says why.
  if (organs.length === 0) await load(cases[0]);
  return cases.map((entry) => ({
    ...toPipelineCase(entry, load, options),
    names: ['background', ...organs],
  }));
}
