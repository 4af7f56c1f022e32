import { Command } from '@commander-js/extra-typings';
import type { ModelFile } from '@tomokit/model-file';
import type { OnnxExport, OnnxPort } from '@tomokit/model-file/onnx';
import { TomokitError } from '@tomokit/volume';
import { aboutFile } from '@tomokit/volume/internal';
import { protectInputs } from '../files.js';
import { readModel } from '../models.js';
import { example, jsonOption, modelHelp } from '../options.js';
import { printResult } from '../output.js';
import { writeOnce } from '../write-once.js';

async function toOnnx(model: ModelFile): Promise<OnnxExport> {
  const { task } = model.metadata;
  if (task === 'aneurysm')
    return (await import('@tomokit/aneurysm-detection/onnx')).aneurysmModelToOnnx(model);
  if (task === 'organs') return (await import('@tomokit/organ-segmentation/onnx')).organModelToOnnx(model);
  throw new TomokitError(
    'unsupported',
    `this model's task is "${task}", and only models for aneurysm and organs can be exported`,
  );
}

const linesOf = (kind: string, ports: readonly OnnxPort[]): string[] =>
  ports.flatMap(({ name, shape, description }) => [
    `${kind} ${name} [${shape.join(', ')}]`,
    `  ${description}`,
  ]);

export function exportCommand(): Command<[string], { onnx: string; json?: true }> {
  return new Command('export')
    .description('write a model as ONNX, with its preprocessing, labels and card in the metadata')
    .argument('<model>', modelHelp('aneurysm-starter'))
    .requiredOption('--onnx <file>', 'the ONNX file to write')
    .addOption(jsonOption)
    .addHelpText('after', example('tomokit model export aneurysm-starter --onnx aneurysm.onnx'))
    .action(async (name, options) => {
      const model = await readModel(name);
      protectInputs([model.path], [options.onnx]);
      const { bytes, inputs, outputs } = await aboutFile(name, () => toOnnx(model));
      await writeOnce(options.onnx, bytes, '--onnx');
      printResult(options, { file: options.onnx, inputs, outputs }, [
        `Wrote ${options.onnx}`,
        ...linesOf('Input', inputs),
        ...linesOf('Output', outputs),
      ]);
    });
}
