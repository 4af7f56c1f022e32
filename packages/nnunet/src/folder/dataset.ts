// dataset.json: the channels, and what the network's outputs mean.
import { parseJson, parseSettings } from '@tomokit/model-file/internal';
import { TomokitError } from '@tomokit/volume';
import { z } from 'zod';
import { type Settings, type Stage, mostLabel } from '../settings.js';

/** Python writes NaN and Infinity, which JSON lacks. */
export function parsePythonJson(text: string, what: string): unknown {
  return parseJson(
    text.replace(/"(?:[^"\\]|\\.)*"|NaN|-?Infinity/g, (word) => (word[0] === '"' ? word : 'null')),
    what,
  );
}

const value = z.union([z.int().min(0), z.string().regex(/^\d+$/).transform(Number)]);
const names = z.record(z.string().regex(/^\d+$/), z.string());
const text = z.string().optional().catch(undefined);
const datasetSchema = z.object({
  channel_names: names.optional(),
  modality: names.optional(),
  labels: z.record(z.string(), z.union([value, z.array(value).min(1)])),
  regions_class_order: z.array(value).nullish(),
  description: text,
  licence: text,
  license: text,
  citation: text,
  numTraining: z.number().optional().catch(undefined),
});

export interface Dataset extends Pick<Settings, 'channels' | 'regions'>, Pick<Stage, 'outputs' | 'paints'> {
  readonly labels: string[];
  /** In the order of the outputs. */
  readonly regionNames?: string[];
  /** The labels besides the background that the training maps held. */
  readonly foreground: number[];
  readonly about: { description?: string; licence?: string; citation?: string; cases?: number };
}

const invalid = (problem: string) => new TomokitError('bad-input', `dataset.json ${problem}`);

/** A label has the name of the smallest region that holds it, as in a data set. */
function nameByRegions(regions: [string, number[]][], order: number[]): string[] {
  const labels = ['background'];
  const bySize = regions.toSorted((a, b) => a[1].length - b[1].length);
  const taken = new Set(labels);
  const last = Math.max(...order, ...regions.flatMap(([, held]) => held));
  for (let label = 1; label <= last; label++) {
    const [name] = bySize.find(([, held]) => held.includes(label)) ?? [`unused_${label}`];
    labels.push(taken.has(name) ? `${name}_${label}` : name);
    taken.add(name);
  }
  return labels;
}

export function parseDataset(json: string): Dataset {
  const given = parseSettings(datasetSchema, parsePythonJson(json, 'dataset.json'), 'dataset.json');
  const { description, citation, numTraining: cases, regions_class_order: order } = given;
  const channels = Object.values(given.modality ?? given.channel_names ?? {});
  if (channels.length === 0) throw invalid('has no channel_names');
  if (given.labels.background !== 0) throw invalid('must have the label "background": 0');
  const entries = Object.entries(given.labels)
    .filter(([name]) => name !== 'ignore')
    .map(([name, values]): [string, number[]] => [name, [values].flat()]);
  const values = [...new Set(entries.flatMap(([, held]) => held))].sort((a, b) => a - b);
  if (Math.max(values.at(-1)!, ...(order ?? [])) > mostLabel)
    throw new TomokitError('unsupported', `dataset.json has labels above ${mostLabel}`);
  const about = { description, licence: given.licence ?? given.license, citation, cases };
  const common = { channels, about, foreground: values.slice(1) };
  if (entries.every(([, held]) => held.length === 1)) {
    if (values.at(-1) !== values.length - 1)
      throw invalid('must number its labels 0, 1, 2, ... without a gap');
    const labels = values.map((label) =>
      label ? entries.find(([, [own]]) => own === label)![0] : 'background',
    );
    return { ...common, labels, outputs: values, paints: false };
  }
  const regions = entries.filter(([, held]) => held.some((label) => label > 0));
  // The outputs follow the file's order, but JavaScript moves names that are numbers to the front.
  const placeOf = (name: string) =>
    json.slice(json.indexOf('"labels"')).search(new RegExp(`"${name.replace(/\W/g, '.+?')}"\\s*:`));
  if (regions.some(([name]) => /^\d+$/.test(name))) regions.sort(([a], [b]) => placeOf(a) - placeOf(b));
  if (order?.length !== regions.length)
    throw invalid('needs a regions_class_order with a label for each region');
  // regions_class_order may give a region a label that no region lists. That label is added to the region,
  // and to every region that contains it.
  const whole = regions.map(([name, held]): [string, number[]] => {
    const isInside = (i: number) => regions[i][1].every((label) => held.includes(label));
    const added = order.filter((label, i) => !values.includes(label) && isInside(i));
    return [name, [...new Set([...held, ...added])].filter((label) => label > 0)];
  });
  return {
    ...{ ...common, labels: nameByRegions(whole, order), outputs: order, paints: true },
    ...{ regions: Object.fromEntries(whole), regionNames: whole.map(([name]) => name) },
  };
}
