import { Command } from '@commander-js/extra-typings';
import type { Card } from '@tomokit/model-file';
import type { StoredModel } from '@tomokit/runs/node/internal';
import { addNnunetOptions } from '../model-options.js';
import { readModel } from '../models.js';
import { example, jsonOption, modelHelp } from '../options.js';
import { alignColumns, printResult, wrapText } from '../output.js';

export async function describe(model: StoredModel): Promise<{ readonly card: object }> {
  const { path, sha256, metadata, weights } = model;
  const tensors = Object.values(weights);
  const counts =
    'readFold' in model
      ? (await import('@tomokit/nnunet')).countWeights(model as StoredModel)
      : { tensors: tensors.length, values: tensors.reduce((count, { data }) => count + data.length, 0) };
  return { ...{ file: path, sha256 }, ...counts, ...metadata };
}

const show = (item: unknown) => JSON.stringify(item).replace(/^"|"$/g, '');

/** Settings as indented rows: one level deep, and an nnU-Net's stages and networks each setting by setting. */
function rowsOf([name, value]: [string, unknown]): string[][] {
  if (typeof value !== 'object' || Array.isArray(value)) return [[name, show(value)]];
  const rows = Object.entries(value as object).flatMap(([key, item]: [string, unknown]) => {
    if ((key === 'stages' || key === 'networks') && item instanceof Object)
      return Object.entries(item).flatMap(([one, own]) => rowsOf([`${show(key)} ${show(one)}`, own ?? {}]));
    const isScans = key === 'trainingScans' && Array.isArray(item);
    return [[show(key), isScans ? `${item.length} (--json lists their hashes)` : show(item)]];
  });
  return [[name], ...rows.map(([key, ...rest]) => [`  ${key}`, ...rest])];
}

/** The model card's prose, and then all other fields as rows. */
async function infoLines(description: { readonly card: object }): Promise<string[]> {
  const { describeCard, readCard } = await import('@tomokit/model-file');
  const card = readCard(description.card);
  const words = describeCard(card).flatMap(({ heading, lines }) => [
    heading,
    ...lines.flatMap((line) => wrapText(line, '  ', '    ')),
  ]);
  const rest = Object.entries(description.card).filter(([key]) => !Object.hasOwn(card, key));
  const rows = Object.entries({ ...description, card: Object.fromEntries(rest) }).flatMap(rowsOf);
  return [...words, ...(words.length > 0 ? [''] : []), ...alignColumns(rows)];
}

/** TotalSegmentator's licences and structures can be read before its weights are fetched. */
async function describeUnfetched(name: string): Promise<{ card: Card } | undefined> {
  const { isTotalSegmentatorName, totalSegmentatorTasks } = await import('@tomokit/nnunet/published');
  if (!isTotalSegmentatorName(name)) return undefined;
  const { parts, card } = totalSegmentatorTasks[name];
  if (parts.every((await import('@tomokit/nnunet/node')).findWeights)) return undefined;
  const labels = ['background', ...parts.flatMap(({ structures }) => structures)];
  return {
    ...{ status: `not fetched: run \`tomokit model fetch ${name}\``, labels },
    card: { name, ...card },
  };
}

export function infoCommand(): Command<[string], { json?: true }> {
  const command = new Command('info')
    .description("show a model's task, settings and card")
    .argument('<model>', modelHelp('aneurysm-starter'))
    .addOption(jsonOption)
    .addHelpText(
      'after',
      example('tomokit model info aneurysm-starter', 'tomokit model info run/model.safetensors'),
    )
    .action(async (path, options) => {
      const description = (await describeUnfetched(path)) ?? (await describe(await readModel(path, options)));
      printResult(options, description, await infoLines(description));
    });
  addNnunetOptions(command);
  return command;
}
