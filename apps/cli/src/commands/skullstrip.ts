import { Command, Option } from '@commander-js/extra-typings';
import { isWarning, protectInputs } from '@tomokit/runs/node/internal';
import type { SkullStripPreset } from '@tomokit/skullstrip';
import { TomokitError } from '@tomokit/volume';
import { formatQuantity } from '@tomokit/volume/internal';
import { fileIdentity } from '@tomokit/volume/node/internal';
import type { ReadOptions } from '@tomokit/volume-io/node';
import { startBackend } from '../backend.js';
import { backendOption, example, jsonOption, numberWhere, threadsOption } from '../options.js';
import { printFindings, printResult } from '../output.js';
import { overwriteOption, writeVolumes } from '../overwrite.js';
import { withProgress } from '../progress.js';
import { fillOption, preferOption, readOptions, scanDescription, seriesOption } from '../scan-options.js';

const presets = ['default', 'paper'] as const satisfies readonly SkullStripPreset[];

async function checkOutputs(scan: string, reading: ReadOptions, names: string[]): Promise<void> {
  const { aboutScan, volumeFiles, writtenFiles } = await import('@tomokit/volume-io/node/internal');
  const outputs = names.flatMap(writtenFiles);
  await aboutScan(scan, async () => protectInputs([scan, ...(await volumeFiles(scan, reading))], outputs));
  if (new Set(outputs.map(fileIdentity)).size < outputs.length) {
    throw new TomokitError('bad-argument', '--out and --mask are the same file: give each its own');
  }
}

export function skullstripCommand(): Command<[string]> {
  return new Command('skullstrip')
    .description('remove scalp and skull from a time-of-flight angiogram')
    .argument('<scan>', scanDescription)
    .requiredOption('--out <file>', 'where the stripped scan goes')
    .option('--mask <file>', 'also write the mask of what is kept')
    .addOption(new Option('--preset <name>', 'which settings').choices(presets).default('default' as const))
    .option(
      '--depth <mm>',
      "how much to erode from the head's outline (default: 14)",
      numberWhere((mm) => mm >= 0 && mm <= 50, 'from 0 to 50'),
    )
    .option('--assume-skull', 'cut even if no skull is found')
    .addOption(preferOption)
    .addOption(seriesOption)
    .addOption(fillOption)
    .addOption(backendOption)
    .addOption(threadsOption)
    .addOption(overwriteOption)
    .addOption(jsonOption)
    .addHelpText('after', example('tomokit skullstrip tof.nii.gz --out brain.nii.gz --mask mask.nii.gz'))
    .action(async (path, options) => {
      const { out, mask: maskPath, preset, depth: depthMm, assumeSkull } = options;
      const reading = readOptions(options);
      await checkOutputs(path, reading, maskPath === undefined ? [out] : [out, maskPath]);
      const { stripSkull } = await import('@tomokit/skullstrip');
      const { readVolume } = await import('@tomokit/volume-io/node');
      const { aboutScan, shownPath } = await import('@tomokit/volume-io/node/internal');
      const shown = await shownPath(path);
      const scan = await readVolume(path, {
        ...reading,
        onFinding: (finding) => printFindings(shown, [finding]),
      });
      await startBackend(options);
      const { stripped, mask, cut, keptMl, findings } = await withProgress('skullstrip', (progress) =>
        aboutScan(path, () => stripSkull(scan, { preset, depthMm, assumeSkull, ...progress })),
      );
      await writeVolumes(
        [[out, stripped], ...(maskPath === undefined ? [] : [[maskPath, mask] as const])],
        options,
      );
      printFindings(shown, cut ? findings.filter(isWarning) : findings);
      printResult(
        options,
        { out, mask: maskPath, cut, keptMl, findings },
        `Wrote ${out}: ${cut ? 'kept' : 'uncut,'} ${formatQuantity(keptMl)} ml`,
      );
    });
}
