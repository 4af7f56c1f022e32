import { type Finding, TomokitError, type Volume } from '@tomokit/volume';
import { wrongArgument } from '@tomokit/volume/internal';
import { readVolume } from '@tomokit/volume-io/node';
import type { Case, Dataset, ReferenceColumn } from '../dataset.js';
import type { LabelNames } from '../label-names.js';
import type { Lesions } from '../lesions.js';
import { findOrgan } from '../organ-names.js';
import { selectTrainingCases } from '../splits.js';
import { loadLesions } from './lesions.js';
import { type CaseOrgans, listOrgans, loadOrgans } from './organs.js';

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
export interface OrganCaseOptions extends PipelineCaseOptions {
  /** What the numbers mean in maps that nothing else names. Without it, such a map is refused. */
  readonly fallback?: LabelNames;
  /** The model to fine-tune. Organs then get its names: `Left Kidney` becomes its `kidneys`. */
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
      const scan = await readVolume(entry.image, { onFinding: tell });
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
  const { fallback, from } = options;
  if (from && !from.metadata)
    throw wrongArgument(from, 'from', 'a model', { path: 'read it with loadModel' });
  const cases = chooseCases(dataset, 'label', options);
  const known = from?.metadata.labels ?? [];
  const named = await listOrgans(cases, fallback);
  const organs = [...new Set(named.map((organ) => known[findOrgan(organ, known)] ?? organ))];
  const load = (entry: Case) => loadOrgans(entry, { organs, fallback });
  // Listing passes over a map that cannot be read or has no names. Loading one says why.
  if (organs.length === 0) await load(cases[0]);
  return cases.map((entry) => ({
    ...toPipelineCase(entry, load, options),
    names: ['background', ...organs],
  }));
}
