import { type Finding, TomokitError, type Volume } from '@tomokit/volume';
import { wrongArgument } from '@tomokit/volume/internal';
import { readVolume } from '@tomokit/volume-io/node';
import { checkOneChannel } from '../channels.js';
import type { Case, Dataset, ReferenceColumn } from '../dataset.js';
import type { Lesions } from '../lesions.js';
import { findOrgan, isRelated } from '../organ-names.js';
import { regionsOfOrgan } from '../regions.js';
import { selectTrainingCases } from '../splits.js';
import { loadChannels } from './channels.js';
import { namingBeside } from './label-sidecars.js';
import { loadLesions } from './lesions.js';
import { type CaseOrgans, listOrgans, loadOrgans } from './organs.js';
import { aboutCase } from './private-names.js';
import { type OrganSurveyOptions, surveyOrgans } from './survey-organs.js';

/** A training case that is loaded on demand. `load` reads its scan and its reference. */
export interface PipelineCase<Reference> {
  readonly name: string;
  load(): Promise<Reference & { readonly scan: Volume }>;
}

/** The options of `aneurysmCases`. */
export interface PipelineCaseOptions {
  /** Called with the cases left out, and later with loading's warnings, which start with the case's name. */
  readonly onFinding?: (finding: Finding) => void;
}

/** The options of `organCases`. */
export interface OrganCaseOptions extends PipelineCaseOptions, OrganSurveyOptions {
  /** The model to fine-tune. Organs that it knows take its spelling: `Kidney` becomes its `kidneys`. */
  readonly from?: { readonly metadata: { readonly labels: readonly string[] } };
}

function chooseCases(
  dataset: Dataset,
  column: ReferenceColumn,
  { onFinding }: PipelineCaseOptions,
  takesAll = false,
): Case[] {
  if (!Array.isArray(dataset?.cases)) {
    throw wrongArgument(dataset, 'the data set', 'an object with cases', {
      path: 'read it with readDataset',
    });
  }
  const { cases, findings } = selectTrainingCases(dataset.cases, column);
  for (const finding of [
    ...(dataset.findings ?? []),
    ...findings,
    ...(takesAll ? [] : checkOneChannel(cases)),
  ])
    onFinding?.(finding);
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
      const scan = await readVolume(entry.image, {
        prefer: entry.prefer,
        volume: entry.volume,
        onFinding: tell,
      });
      const reference = await loadReference(entry);
      reference.findings.forEach(tell);
      return { ...reference, scan };
    },
  };
}

/** The cases for `trainAneurysmModel`: the annotated ones, except held-out cases and their patients. */
export function aneurysmCases(
  dataset: Dataset,
  options: PipelineCaseOptions = {},
): Promise<PipelineCase<Lesions>[]> {
  return Promise.resolve().then(() =>
    chooseCases(dataset, 'annotation', options).map((entry) => toPipelineCase(entry, loadLesions, options)),
  );
}

/**
 * The training cases for `trainOrganModel`: the labelled ones, without held-out cases and their patients.
 * Organs are matched by name, so every map gets the same numbering, which `names` gives.
 */
export async function organCases(
  dataset: Dataset,
  options: OrganCaseOptions = {},
): Promise<(PipelineCase<CaseOrgans> & { readonly names: readonly string[] })[]> {
  const { from } = options;
  if (from && !from.metadata)
    throw wrongArgument(from, 'from', 'a model', { path: 'read it with loadModel' });
  const { cases, organs, load } = await chooseLabelled(dataset, options, false);
  return cases.map((entry) => ({
    ...toPipelineCase(entry, load, options),
    names: ['background', ...organs],
  }));
}

/** A cohort for `planSegmentation` and `fit`. */
export interface SegmentationCases {
  readonly cases: { readonly name: string; load(): Promise<CaseOrgans & { readonly scan: Volume[] }> }[];
  /** The names of the label values (the background first) and of the channels. */
  readonly labels: readonly string[];
  readonly channels: readonly string[];
  /** For region-based labels, which may overlap: the label values in each region, by its name. */
  readonly regions?: Record<string, number[]>;
}

async function regionsAmong(entry: Case, labels: readonly string[]): Promise<SegmentationCases['regions']> {
  // The regions may be in a file beside the label map, as in the results of `segment`.
  const { regions } = (entry.labelNames ? entry : await namingBeside(entry.label!)) ?? {};
  if (!regions) return undefined;
  const within = labels.map((name) => [name, ...regionsOfOrgan(regions, name)]);
  const held = (name: string) =>
    [...labels.keys()].filter(
      (label) => label > 0 && within[label].some((region) => findOrgan(region, [name]) === 0),
    );
  return Object.fromEntries(labels.slice(1).map((name) => [name, held(name)]));
}

/** As `organCases`, but each scan has all its channels. `labels` fixes the numbering, as to match a plan. */
export async function segmentationCases(
  dataset: Dataset,
  options: Omit<OrganCaseOptions, 'from'> & { readonly labels?: readonly string[] } = {},
): Promise<SegmentationCases> {
  const { cases, organs, load } = await chooseLabelled(dataset, options, true);
  const [labels, { channelNames: channels = ['image'] }] = [['background', ...organs], cases[0]];
  return {
    cases: cases.map((entry) => ({
      name: entry.name,
      load: async () => ({
        ...(await load(entry)),
        scan: await aboutCase(entry, () => loadChannels(entry, { names: channels })),
      }),
    })),
    ...{ labels, channels, regions: await regionsAmong(cases[0], labels) },
  };
}

async function chooseLabelled(
  dataset: Dataset,
  options: OrganCaseOptions & { readonly labels?: readonly string[] },
  takesAll: boolean,
) {
  const { from, onFinding } = options;
  const chosen = new Set(chooseCases(dataset, 'label', options, takesAll));
  const survey = await surveyOrgans(dataset.cases, options);
  for (const finding of survey.findings) onFinding?.(finding);
  const cases = survey.cases.filter((_, i) => chosen.has(dataset.cases[i]));
  const known = from?.metadata.labels ?? [];
  // The model's label for a pair is kept, unless the data set really outlines the sides separately.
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
  const organs = options.labels?.slice(1) ?? [...new Set(named.map(spelt))];
  const notOutlined = survey.notOutlined.map(spelt);
  const load = (entry: Case) => loadOrgans(entry, { organs, notOutlined });
  // `listOrgans` skips a map that cannot be read, so one is loaded to raise the real error.
  if (organs.length === 0) await load(cases[0]);
  return { cases, organs, load };
}
