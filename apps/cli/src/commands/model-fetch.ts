import { Command, Option } from '@commander-js/extra-typings';
import { example, jsonOption, wholeNumber } from '../options.js';
import { printResult } from '../output.js';
import { withProgress } from '../progress.js';

export function fetchCommand(): Command<[string]> {
  return new Command('fetch')
    .description('download published weights, check their hash, and keep them for use by name')
    .argument('<name>', 'sconet-abdomenct1k')
    .option('--mirror <url>', 'download a copy of the checkpoint from this address instead')
    .addOption(
      new Option('--file <checkpoint>', 'offline: take a copy that was downloaded elsewhere').conflicts(
        'mirror',
      ),
    )
    .option(
      '--timeout <seconds>',
      'give up when nothing comes for this long (default: 30)',
      wholeNumber(1, 3600),
    )
    .addOption(jsonOption)
    .addHelpText(
      'after',
      `\nHTTPS_PROXY, HTTP_PROXY and NO_PROXY are honoured. TOMOKIT_CACHE moves the cache.\n${example(
        'tomokit model fetch sconet-abdomenct1k',
        'tomokit segment ct.nii.gz --model sconet-abdomenct1k --out results',
      )}`,
    )
    .action(async (name, options) => {
      const { fetchModel } = await import('@tomokit/models/node');
      const { path, cached } = await withProgress(name, (progress) =>
        fetchModel(name, { ...options, timeoutSeconds: options.timeout, ...progress }),
      );
      printResult(options, { name, file: path, cached }, [
        cached ? `Already fetched: ${path}` : `Wrote ${path}`,
        `Use it as --model ${name}. \`tomokit model info ${name}\` shows its card.`,
      ]);
    });
}
