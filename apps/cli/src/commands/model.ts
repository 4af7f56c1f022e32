import { Command, Option } from '@commander-js/extra-typings';
import { type StoredModel, load, protectInputs, tasks } from '@tomokit/runs/node/internal';
import { aboutFile } from '@tomokit/volume/internal';
import { readModel, writeModel } from '../models.js';
import { example, jsonOption, modelHelp, presetOption, seedOption, taskArgument } from '../options.js';
import { alignColumns, printResult, wrapText } from '../output.js';
import { exportCommand } from './model-export.js';
import { fetchCommand } from './model-fetch.js';

function describe({ path, sha256, metadata, weights }: StoredModel) {
  const tensors = Object.values(weights);
  const values = tensors.reduce((count, { data }) => count + data.length, 0);
  return { file: path, sha256, tensors: tensors.length, values, ...metadata };
}

/** Settings one level deep, as indented rows. */
function rowsOf([name, value]: [string, unknown]): string[][] {
  const show = (item: unknown) => JSON.stringify(item).replace(/^"|"$/g, '');
  if (typeof value !== 'object' || Array.isArray(value)) return [[name, show(value)]];
  const rows = Object.entries(value as object).map(([key, item]) => [
    `  ${show(key)}`,
    key === 'trainingScans' && Array.isArray(item)
      ? `${item.length} (--json lists their hashes)`
      : show(item),
  ]);
  return [[name], ...rows];
}

function initCommand() {
  return new Command('init')
    .description('write an untrained model')
    .addArgument(taskArgument)
    .addOption(presetOption)
    .requiredOption('--out <file>', 'the model file to write')
    .addOption(seedOption)
    .addOption(jsonOption)
    .addHelpText('after', example('tomokit model init aneurysm --preset paper --out unet.safetensors'))
    .action(async (task, options) => {
      const model = await writeModel(
        options.out,
        (await tasks[task].training()).init(options.preset, options.seed),
      );
      printResult(
        options,
        describe(model),
        `Wrote ${options.out}: ${task}, preset ${options.preset}, untrained`,
      );
    });
}

/** The card's words for people, and then everything else. */
async function infoLines(description: ReturnType<typeof describe>): Promise<string[]> {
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

function listCommand() {
  return new Command('list')
    .description('list the models that can be given by name')
    .addOption(jsonOption)
    .addHelpText('after', example('tomokit model list'))
    .action(async (options) => {
      const models = (await import('@tomokit/models/node')).listModels();
      const rows = models.map(({ name, status, summary }) => [name, status, summary]);
      printResult(options, { models }, alignColumns(rows));
    });
}

function infoCommand() {
  return new Command('info')
    .description("show a model's task, settings and card")
    .argument('<model>', modelHelp('aneurysm-starter'))
    .addOption(jsonOption)
    .addHelpText(
      'after',
      example('tomokit model info aneurysm-starter', 'tomokit model info run/model.safetensors'),
    )
    .action(async (path, options) => {
      const description = describe(await readModel(path));
      printResult(options, description, await infoLines(description));
    });
}

function importCommand() {
  return new Command('import')
    .description("convert a PyTorch checkpoint of SCONet's authors; nothing in it is run")
    .argument('<checkpoint>', 'a .pt file')
    .requiredOption('--out <file>', 'the model file to write')
    .addOption(
      new Option(
        '--preset <name>',
        'the grid it was trained with, 32 or 64, which a checkpoint does not record',
      )
        .choices(['paper', 'paper-64'] as const)
        .default('paper' as const),
    )
    .addOption(jsonOption)
    .addHelpText('after', example('tomokit model import model_best.pt --out sconet.safetensors'))
    .action(async (path, options) => {
      protectInputs([path], [options.out]);
      const { checkCheckpointStart } = await import('@tomokit/model-file/internal');
      const { readWeightsFile } = await import('@tomokit/model-file/node/internal');
      const { importSconetCheckpoint, organPresets } = await import('@tomokit/organ-segmentation');
      const { gridSize } = organPresets[options.preset].architecture;
      const imported = await aboutFile(path, async () =>
        importSconetCheckpoint(await readWeightsFile(path, checkCheckpointStart), { gridSize }),
      );
      const model = await writeModel(options.out, imported);
      printResult(
        options,
        describe(model),
        `Wrote ${options.out}: organs, taken as trained on a grid of ${gridSize} (--preset ${options.preset})`,
      );
    });
}

function configCommand() {
  return new Command('config')
    .description("print a preset's settings, each described, as a file for train's --config")
    .addArgument(taskArgument)
    .addOption(presetOption)
    .option('--schema', "print the JSON Schema of such files instead, for the preset's network")
    .addOption(jsonOption)
    .addHelpText('after', example('tomokit model config aneurysm --preset paper > settings.yaml'))
    .action(async (task, options) => {
      const { configSchema, formatConfig } = await load.config();
      const { recipe, schema } = await (await load.trainer()).createTrainer(task, options);
      if (options.schema) return printResult({ json: true }, configSchema(schema), []);
      const text = formatConfig(recipe, schema, [`The ${task} preset ${options.preset}`]);
      printResult(options, recipe, text.trimEnd());
    });
}

export function modelCommand(): Command {
  return new Command('model')
    .description('list, fetch, make, inspect, import and export models, and print their settings')
    .addCommand(listCommand())
    .addCommand(fetchCommand())
    .addCommand(initCommand())
    .addCommand(infoCommand())
    .addCommand(importCommand())
    .addCommand(exportCommand())
    .addCommand(configCommand())
    .addHelpText('after', example('tomokit model info aneurysm-starter'));
}
