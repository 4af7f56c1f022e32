import { Command } from '@commander-js/extra-typings';
import type { OnnxPort } from '@tomokit/model-file/onnx';
import { load, protectInputs, writeOnce } from '@tomokit/runs/node/internal';
import { aboutFile } from '@tomokit/volume/internal';
import { addNnunetOptions } from '../model-options.js';
import { readModel } from '../models.js';
import { example, jsonOption, modelHelp } from '../options.js';
import { printResult } from '../output.js';

const linesOf = (kind: string, ports: readonly OnnxPort[]): string[] =>
  ports.flatMap(({ name, shape, description }) => [
    `${kind} ${name} [${shape.join(', ')}]`,
    `  ${description}`,
  ]);

export function exportCommand(): Command<[string], { onnx: string; json?: true }> {
  const command = new Command('export')
    .description('write a model as ONNX, with its preprocessing, labels and card in the metadata')
    .argument('<model>', modelHelp('aneurysm-starter'))
    .requiredOption('--onnx <file>', 'the ONNX file to write')
    .addOption(jsonOption)
    .addHelpText('after', example('tomokit model export aneurysm-starter --onnx aneurysm.onnx'))
    .action(async (name, options) => {
      const model = await readModel(name, options);
      protectInputs([model.path], [options.onnx]);
      const { methodOf } = await load.methods();
      const { bytes, inputs, outputs } = await aboutFile(name, async () =>
        (await methodOf(model)).toOnnx(model),
      );
      await writeOnce(options.onnx, bytes, '--onnx');
      printResult(options, { file: options.onnx, inputs, outputs }, [
        `Wrote ${options.onnx}`,
        ...linesOf('Input', inputs),
        ...linesOf('Output', outputs),
      ]);
    });
  addNnunetOptions(command);
  return command;
}
