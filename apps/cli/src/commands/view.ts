import { Command } from '@commander-js/extra-typings';
import { countOf } from '@tomokit/runs/node/internal';
import { example, jsonOption, wholeNumber } from '../options.js';
import { printNote, printResult } from '../output.js';
import { preferOption } from '../scan-options.js';

export function viewCommand(): Command<[string | undefined]> {
  return new Command('view')
    .description('look at scans and results, run a model and mark aneurysms, in your browser')
    .argument('[folder]', 'scans, a data set or its manifest; with any results and scores that lie in it')
    .option(
      '--results <folders...>',
      'show these --out folders of detect, segment and evaluate (default: the newest)',
    )
    .option(
      '--port <number>',
      'on 127.0.0.1 (default: the same each time for a folder)',
      wholeNumber(0, 65535),
    )
    .option('--no-open', 'only print the address')
    .addOption(preferOption)
    .addOption(jsonOption)
    .addHelpText('after', example('tomokit view', 'tomokit view cohort --port 8700 --no-open'))
    .action(async (path, options) => {
      const { openFolder, serveViewer, usualPort } = await import('@tomokit/viewer-server');
      const folder = path === undefined ? undefined : await openFolder(path, options.results, options.prefer);
      if (folder) {
        const { cases, notes } = folder.first;
        for (const note of notes) printNote(`note: ${note}`);
        printNote(`${countOf(cases.length, 'case')}, ${cases.filter(({ read }) => read).length} read`);
      }
      const port = options.port ?? usualPort(folder?.within.root);
      const { url, invitation, close } = await serveViewer({ folder, port }).catch((error: unknown) => {
        if (options.port !== undefined) throw error;
        printNote(`note: port ${port} is taken, so unsaved work will not outlast this command`);
        return serveViewer({ folder });
      });
      const stopped = new Promise((stop) => process.once('SIGINT', stop).once('SIGTERM', stop));
      printResult(options, { url }, url);
      printNote('Whoever has this address on this computer can see the scans. Ctrl-C stops.');
      if (options.open) {
        const { default: open } = await import('open');
        await open(invitation).catch(() =>
          printNote('note: no browser could be started, so open the address yourself'),
        );
      }
      await stopped;
      await close();
    });
}
