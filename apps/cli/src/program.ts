import { Command, type CommandUnknownOpts, CommanderError } from '@commander-js/extra-typings';
import { describeFailure } from '@tomokit/runs/node/internal';
import { isTomokitError } from '@tomokit/volume';
import { ablateCommand } from './commands/ablate.js';
import { checkCommand } from './commands/check.js';
import { compareCommand } from './commands/compare.js';
import { convertCommand } from './commands/convert.js';
import { crossvalCommand } from './commands/crossval.js';
import { demoCommand } from './commands/demo.js';
import { detectCommand } from './commands/detect.js';
import { doctorCommand } from './commands/doctor.js';
import { evaluateCommand } from './commands/evaluate.js';
import { indexCommand } from './commands/index-export.js';
import { infoCommand } from './commands/info.js';
import { measureCommand } from './commands/measure.js';
import { modelCommand } from './commands/model.js';
import { phantomCommand } from './commands/phantom.js';
import { previewCommand } from './commands/preview.js';
import { segmentCommand } from './commands/segment.js';
import { skullstripCommand } from './commands/skullstrip.js';
import { trainCommand } from './commands/train.js';
import { viewCommand } from './commands/view.js';
import { example } from './options.js';
import { printNote } from './output.js';
import { version } from './version.js';

function throwInsteadOfExiting(command: CommandUnknownOpts): void {
  const takesModel = command.options.some(({ long }) => long === '--model');
  const models = takesModel ? ' `tomokit model list` names the models that are ready to use.' : '';
  command.exitOverride().showHelpAfterError(`Add --help for the options and an example.${models}`);
  command.commands.forEach(throwInsteadOfExiting);
}

function createProgram(): Command {
  const program = new Command('tomokit')
    .description('Train, run and score 3D networks on medical scans. For research, not for diagnosis.')
    .version(version)
    .addCommand(demoCommand())
    .addCommand(doctorCommand())
    .addCommand(infoCommand())
    .addCommand(convertCommand())
    .addCommand(indexCommand())
    .addCommand(skullstripCommand())
    .addCommand(phantomCommand())
    .addCommand(checkCommand())
    .addCommand(previewCommand())
    .addCommand(trainCommand())
    .addCommand(detectCommand())
    .addCommand(segmentCommand())
    .addCommand(measureCommand())
    .addCommand(evaluateCommand())
    .addCommand(viewCommand())
    .addCommand(compareCommand())
    .addCommand(crossvalCommand())
    .addCommand(ablateCommand())
    .addCommand(modelCommand())
    .addHelpText(
      'after',
      example(
        'tomokit demo',
        'tomokit detect tof.nii.gz --model aneurysm-starter --out results',
        'tomokit segment ct.nii.gz --model organs-starter --out results',
      ),
    );
  throwInsteadOfExiting(program);
  return program;
}

/** Hides a DICOM folder's path in an error, since it may be named after a patient. */
async function withoutDicomFolder(error: unknown): Promise<unknown> {
  if (!isTomokitError(error) || error.file === undefined) return error;
  const { isDicomFolder } = await import('@tomokit/volume-io/node');
  const { renamed } = await import('@tomokit/volume-io/node/internal');
  return (await isDicomFolder(error.file)) ? renamed(error, 'the folder with DICOM files') : error;
}

/** Runs one command line. Gives the exit status: 0 done, 1 some input failed, 2 wrong usage. */
export async function run(words: readonly string[]): Promise<number> {
  try {
    const meant =
      process.platform === 'win32' ? (await import('./windows-arguments.js')).windowsArguments(words) : words;
    await createProgram().parseAsync(meant, { from: 'user' });
    return 0;
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
    printNote(`error: ${describeFailure(await withoutDicomFolder(error))}`);
    return isTomokitError(error) && error.code === 'bad-argument' ? 2 : 1;
  }
}
