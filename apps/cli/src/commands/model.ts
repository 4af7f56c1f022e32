import { Command, Option } from '@commander-js/extra-typings';
import { load, tasks } from '@tomokit/runs/node/internal';
import { writeModel } from '../models.js';
import { example, jsonOption, presetOption, seedOption, taskArgument } from '../options.js';
import { alignColumns, printResult } from '../output.js';
import { exportCommand } from './model-export.js';
import { fetchCommand } from './model-fetch.js';
import { importCommand } from './model-import.js';
import { describe, infoCommand } from './model-info.js';

const datasetOption = new Option('--dataset <path>', 'segmentation: the data set to plan for');

function initCommand() {
  return new Command('init')
    .description('write an untrained model')
    .addArgument(taskArgument)
    .addOption(presetOption)
    .addOption(datasetOption)
    .requiredOption('--out <file>', 'the model file to write')
    .addOption(seedOption)
    .addOption(jsonOption)
    .addHelpText('after', example('tomokit model init aneurysm --preset paper --out unet.safetensors'))
    .action(async (task, options) => {
      const cohort = (await load.trainer()).cohortOf(task, options.dataset, {});
      const model = await writeModel(
        options.out,
        await (await tasks[task].training()).init({ ...options, cohort }),
      );
      printResult(
        options,
        await describe(model),
        `Wrote ${options.out}: ${task}, preset ${options.preset}, untrained`,
      );
    });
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

function configCommand() {
  return new Command('config')
    .description("print a preset's settings, each described, as a file for train's --config")
    .addArgument(taskArgument)
    .addOption(presetOption)
    .addOption(datasetOption)
    .option('--schema', "print the JSON Schema of such files instead, for the preset's network")
    .addOption(jsonOption)
    .addHelpText('after', example('tomokit model config aneurysm --preset paper > settings.yaml'))
    .action(async (task, options) => {
      const { configSchema, formatConfig } = await load.config();
      const { recipe, schema } = await (await load.trainer()).createTrainer(task, options, options.dataset);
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
