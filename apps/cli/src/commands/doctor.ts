import { Command } from '@commander-js/extra-typings';
import type { BackendReport } from '@tomokit/backends/node';
import { TomokitError } from '@tomokit/volume';
import { describeDevice } from '../backend.js';
import { example, jsonOption, threadsOption } from '../options.js';
import { alignColumns, printResult } from '../output.js';
import { withProgress } from '../progress.js';
import { version } from '../version.js';

function rowOf(report: BackendReport): string[] {
  return report.works
    ? [
        report.name,
        `${+report.gflops.toPrecision(2)} GFLOP/s`,
        describeDevice(report) +
          (report.whyNoMachineCode ? `; no machine code: ${report.whyNoMachineCode}` : ''),
      ]
    : [report.name, 'unavailable', report.reason.split('\n')[0]];
}

export function doctorCommand(): Command {
  return new Command('doctor')
    .description('list each backend with its measured speed, or why it does not load')
    .addOption(threadsOption)
    .addOption(jsonOption)
    .addHelpText('after', example('tomokit doctor'))
    .action(async (options) => {
      const { autoChoice, describeMachine, examineBackends } = await import('@tomokit/backends/node');
      const machine = describeMachine();
      const versions = { tomokit: version, ...machine.versions };
      const backends = await withProgress('doctor', (progress) =>
        examineBackends({ ...progress, threads: options.threads, tuneEngine: true }),
      );
      const auto = autoChoice(backends);
      printResult(options, { ...machine, versions, auto, backends }, [
        ...alignColumns([
          [
            'Versions',
            Object.entries(versions)
              .map((entry) => entry.join(' '))
              .join(', '),
          ],
          ['Processor', `${machine.processor} (${machine.platform})`],
          ['Cores', `${machine.usableCores} usable, of ${machine.cores}`],
          ['Memory', `${(machine.memoryBytes / 2 ** 30).toFixed(1)} GiB`],
        ]),
        '',
        ...alignColumns([['Backend', 'Convolution', 'Details'], ...backends.map(rowOf)]),
        '',
        `--backend auto takes ${auto}${auto === 'webgpu' ? ' for long jobs' : ''}.`,
      ]);
      if (!backends.some(({ works }) => works)) throw new TomokitError('backend', 'no backend works here');
    });
}
