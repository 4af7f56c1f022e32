import { printNote } from './output.js';
import { run } from './program.js';

// A reader such as `head` may close the pipe early.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code === 'EPIPE') return;
  printNote(`error: cannot write to standard output: ${error.message}`);
  process.exit(1);
});
process.exitCode = await run(process.argv.slice(2));
