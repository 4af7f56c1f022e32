// Works out what a cohort's label values mean, for checking, training and scoring alike.
import { type Finding, type TaskOptions, TomokitError, isTomokitError } from '@tomokit/volume';
import { forEachRun, note, tracked, warning } from '@tomokit/volume/internal';
import { type Case, checkCases } from '../dataset.js';
import {
  type Shapes,
  abdomenNames,
  labelsAmong,
  measureShapes,
  showsAbdomenNumbering,
} from '../default-numbering.js';
import { someOf } from '../findings.js';
import { type LabelNames, formatLabelNames, namingOption } from '../label-names.js';
import { distinctOrgans, findOrgan, isRelated } from '../organ-names.js';
import { regionsOfLabel } from '../regions.js';
import { type Given, type Layer, namesOfLayer, openLabels } from './label-files.js';
import { assertCountable } from './organs.js';
import { modelLabelledFinding, teachersOf } from './results/model-labelled.js';

/** The options of `surveyOrgans`. */
export interface OrganSurveyOptions extends TaskOptions {
  /** The label names for maps that have none from any other source. */
  readonly fallback?: LabelNames;
}

/** What a cohort's labels mean. `loadOrgans` takes it as its options. */
export interface OrganSurvey {
  /** The same cases, with `labelNames` for each map that nothing named. */
  readonly cases: Case[];
  readonly organs: string[];
  /** The organs that are named, but have no voxels in any case. */
  readonly notOutlined: string[];
  readonly findings: Finding[];
}

/** A file that cannot be read is reported when its case is loaded. */
function passOver(error: unknown): undefined {
  if (isTomokitError(error)) return undefined;
  throw error;
}

export const layersOrNone = async (entry: Pick<Case, 'label'> & Given): Promise<Layer[]> =>
  (entry.label && (await openLabels(entry.label, entry).catch(passOver))) || [];

/** The values in unnamed label maps, and their names if the shapes show AbdomenCT-1K's numbering. */
export async function inferNames(
  layers: readonly Layer[],
  task: TaskOptions,
): Promise<{ held: number[]; names?: LabelNames }> {
  const maps: Shapes[] = [];
  for await (const [, layer] of tracked(layers, 'reading labels', task)) {
    const map = await layer.read().catch(passOver);
    if (map) maps.push(measureShapes(map));
  }
  return { held: labelsAmong(maps), names: showsAbdomenNumbering(maps) ? abdomenNames : undefined };
}

function unnamedFault(unnamed: readonly Case[], held: readonly number[], isMixed: boolean): TomokitError {
  const [option, cell] = ['--labels', 'label_names'].map((flag) => namingOption(flag, held));
  // The option would rename the other cases' labels too.
  const fix = isMixed
    ? `give these cases the manifest column ${cell}`
    : `add ${option} (labelNames in a program), or the manifest column ${cell}`;
  const names = someOf(unnamed.map(({ name }) => name));
  return new TomokitError(
    'bad-input',
    `nothing says what the numbers mean in the labels of ${names}: ${fix}, where NAME is the structure, such as spleen`,
  );
}

/** The names that have voxels in some layer. It stops reading once all are seen, usually after one case. */
async function namesInUse(layers: readonly Layer[], { signal }: TaskOptions): Promise<string[]> {
  const seen = new Set<string>();
  const all = [...new Set(layers.flatMap(namesOfLayer))];
  const sought = new Set(all.filter((name) => distinctOrgans([name]).length > 0));
  for (const layer of layers) {
    if (!namesOfLayer(layer).some((name) => sought.has(name))) continue;
    signal?.throwIfAborted();
    const { names = {}, regions } = layer;
    const [map, held] = [await layer.read().catch(passOver), new Set<number>()];
    if (map) forEachRun(map, ({ label }) => held.add(label));
    for (const label of held) {
      const name = typeof names === 'string' ? names : (names[label] as string | undefined);
      for (const one of name === undefined ? [] : [name, ...regionsOfLabel(regions, label)]) seen.add(one);
    }
    for (const name of seen) sought.delete(name);
  }
  return [...seen].filter((name) => distinctOrgans([name]).length > 0);
}

/** As `surveyOrgans`, but numbers without a name are called `label 1` and so on, and `fault` says so. */
export async function assessOrgans(
  all: readonly Case[],
  options: OrganSurveyOptions,
): Promise<OrganSurvey & { fault?: TomokitError }> {
  checkCases(all);
  const opened = new Map<Case, Layer[]>();
  for (const entry of all) {
    options.signal?.throwIfAborted();
    opened.set(entry, await layersOrNone(entry));
  }
  const findings = (await teachersOf(all)).map(modelLabelledFinding);
  const unnamed = all.filter((entry) => opened.get(entry)!.some(({ names }) => !names));
  let [labelNames, fault] = [options.fallback, undefined as TomokitError | undefined];
  if (unnamed.length > 0 && !labelNames) {
    const { held, names } = await inferNames(
      unnamed.flatMap((entry) => opened.get(entry)!),
      options,
    );
    labelNames = names ?? Object.fromEntries(held.slice(0, 200).map((label) => [label, `label ${label}`]));
    const isMixed = [...opened.values()].flat().some((layer) => layer.names);
    if (names) {
      const message = `nothing names the labels; by their sizes and places they are ${formatLabelNames(names)}`;
      findings.push(note('default-numbering', message));
    } else if (held.length > 0) fault = unnamedFault(unnamed, held, isMixed);
  }

  const layers = [...opened.values()].flat().map((layer) => ({ ...layer, names: layer.names ?? labelNames }));
  const named = [...new Set(layers.flatMap(namesOfLayer))];
  const inUse = await namesInUse(layers, options);
  const outlined = [...new Set([...inUse, ...all.flatMap(({ labelled = [] }) => labelled)])];
  // If no case has any voxels, the organs count as absent rather than as not outlined.
  const isOutlined = (organ: string) => inUse.length === 0 || outlined.some((name) => isRelated(name, organ));
  const declared = distinctOrgans(layers.flatMap((layer) => (layer.isCatalogue ? [] : namesOfLayer(layer))));
  const organs = distinctOrgans(named).filter(
    (organ) => isOutlined(organ) || declared.some((name) => isRelated(name, organ)),
  );
  assertCountable(organs);
  const notOutlined = organs.filter((organ) => !isOutlined(organ));
  if (notOutlined.length > 0) {
    const message = `no case holds ${someOf(notOutlined)}, which therefore count as not outlined. If they were looked for and are absent, list them in the manifest column labelled`;
    findings.push(warning('not-outlined', message));
  }
  const joined = organs.filter((organ) =>
    named.some((name) => findOrgan(name, [organ]) === 0 && findOrgan(organ, [name]) < 0),
  );
  if (joined.length > 0) {
    const message = `left and right are joined into ${someOf(joined)}, as some labels have one name for both`;
    findings.push(note('sides-joined', message));
  }
  const isUnnamed = new Set(unnamed);
  const cases = all.map((entry) => (isUnnamed.has(entry) ? { ...entry, labelNames } : entry));
  return { cases, organs, notOutlined, findings, fault };
}

/**
 * Finds the organs that a cohort's labels name. Unnamed label maps are an error, unless they all show
 * AbdomenCT-1K's numbering. An organ found in no case counts as not outlined, unless `labelled` lists it.
 */
export async function surveyOrgans(
  cases: readonly Case[],
  options: OrganSurveyOptions = {},
): Promise<OrganSurvey> {
  const { fault, ...survey } = await assessOrgans(cases, options);
  if (fault) throw fault;
  return survey;
}
