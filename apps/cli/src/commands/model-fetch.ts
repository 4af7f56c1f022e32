import { Command, Option } from '@commander-js/extra-typings';
import { example, jsonOption, wholeNumber } from '../options.js';
import { printResult, wrapText } from '../output.js';
import { withProgress } from '../progress.js';

export function fetchCommand(): Command<[string]> {
  return new Command('fetch')
    .description('download published weights, check them, and keep them for use by name')
    .argument(
      '<name>',
      'such as totalsegmentator-fast or sconet-abdomenct1k; `tomokit model list` names them',
    )
    .option(
      '--mirror <url>',
      "download a copy from this address instead, or TotalSegmentator's zips from this folder",
    )
    .addOption(
      new Option('--file <path>', 'offline: take such a copy or folder, downloaded elsewhere').conflicts(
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
      const { totalSegmentatorTasks, isTotalSegmentatorName } = await import('@tomokit/nnunet/published');
      const { licence, description } = isTotalSegmentatorName(name) ? totalSegmentatorTasks[name].card : {};
      const { path, cached } = await withProgress(name, (progress) =>
        fetchModel(name, { ...options, timeoutSeconds: options.timeout, ...progress }),
      );
      printResult(options, { name, file: path, cached, licence }, [
        cached ? `Already fetched: ${path}` : `Wrote ${path}`,
        ...(licence ? [`Licence: ${licence}`, ...wrapText(description!, '', '  ')] : []),
        `Use it as --model ${name}. \`tomokit model info ${name}\` shows its card.`,
      ]);
    });
}
