import { statSync } from 'node:fs';
import { Command, Option } from '@commander-js/extra-typings';
import type { ModelFile } from '@tomokit/model-file';
import { countOf, protectInputs } from '@tomokit/runs/node/internal';
import { TomokitError } from '@tomokit/volume';
import { aboutFile } from '@tomokit/volume/internal';
import { addNnunetOptions, structuresOption } from '../model-options.js';
import { readModel, writeModel } from '../models.js';
import { example, jsonOption } from '../options.js';
import { printResult } from '../output.js';
import { withProgress } from '../progress.js';
import { describe } from './model-info.js';

async function fromSconet(path: string, preset: 'paper' | 'paper-64'): Promise<[ModelFile, string]> {
  if (/checkpoint_(final|best|latest)\.pth$/.test(path))
    throw new TomokitError('bad-argument', 'of an nnU-Net, give the folder that holds plans.json', {
      file: path,
    });
  const { checkCheckpointStart } = await import('@tomokit/model-file/internal');
  const { readWeightsFile } = await import('@tomokit/model-file/node/internal');
  const { importSconetCheckpoint, organPresets } = await import('@tomokit/organ-segmentation');
  const { gridSize } = organPresets[preset].architecture;
  const bytes = await readWeightsFile(path, checkCheckpointStart);
  const model = await aboutFile(path, () => importSconetCheckpoint(bytes, { gridSize }));
  return [model, `organs, taken as trained on a grid of ${gridSize} (--preset ${preset})`];
}

async function fromNnunet(reference: string, choices: object): Promise<[ModelFile, string]> {
  const { importNnunet } = await import('@tomokit/nnunet');
  const lazy = await readModel(reference, choices);
  const model = await aboutFile(reference, () =>
    withProgress('reading', (progress) => importNnunet(lazy, progress)),
  );
  return [model, `an nnU-Net for ${countOf(model.metadata.labels.length - 1, 'label')}`];
}

export function importCommand(): Command<[string]> {
  const command = new Command('import')
    .description(
      "make one model file of an nnU-Net, or of a checkpoint of SCONet's authors; nothing in them is run",
    )
    .argument('<source>', "an nnU-Net's folder or zip, a TotalSegmentator model's name, or a .pt file")
    .requiredOption('--out <file>', 'the model file to write')
    .addOption(
      new Option('--preset <name>', "SCONet's grid in training, 32 or 64, which a checkpoint does not record")
        .choices(['paper', 'paper-64'] as const)
        .default('paper' as const),
    )
    .addOption(structuresOption)
    .addOption(jsonOption)
    .addHelpText(
      'after',
      example(
        'tomokit model import model_best.pt --out sconet.safetensors',
        'tomokit model import Dataset001_Liver --axes LPS --out liver.safetensors',
      ),
    )
    .action(async (source, options) => {
      protectInputs([source], [options.out]);
      const stats = statSync(source, { throwIfNoEntry: false });
      const isNnunet = stats
        ? stats.isDirectory() || /\.zip$/i.test(source)
        : /^totalsegmentator[\w-]*$/.test(source);
      const [imported, summary] = await (isNnunet
        ? fromNnunet(source, options)
        : fromSconet(source, options.preset));
      const model = await writeModel(options.out, imported);
      printResult(options, await describe(model), `Wrote ${options.out}: ${summary}`);
    });
  addNnunetOptions(command);
  return command;
}
