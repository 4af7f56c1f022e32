// What `detect` and `segment` share.
import { existsSync } from 'node:fs';
import { InvalidArgumentError, Option } from '@commander-js/extra-typings';
import type { CohortOptions, CohortResult, DetectSettings, SegmentSettings } from '@tomokit/runs/node';
import { assertAllDone, formatDuration, readAhead } from '@tomokit/runs/node/internal';
import { TomokitError } from '@tomokit/volume';
import { allowableCodes } from '@tomokit/volume/internal';
import { startBackend } from './backend.js';
import { type JobChoice, runWork, slurmOptions } from './jobs.js';
import { type PaperTask, jsonOption, threadsOption, wholeNumber } from './options.js';
import { printNote, printResult } from './output.js';
import { withResuming } from './progress.js';
import { fillOption, preferOption, readOptions, seriesOption, volumeOption } from './scan-options.js';

export const allowOption = new Option(
  '--allow <codes>',
  'run on scans that would fail for these findings, which the error names; separate them by commas',
).argParser((text, earlier: string[] = []) => {
  const codes = text.split(',').map((code) => code.trim());
  if (codes.every((code) => allowableCodes.includes(code))) return [...earlier, ...codes];
  throw new InvalidArgumentError(`Choose from ${allowableCodes.join(', ')}.`);
});

export const cohortOptions = [
  new Option('--dicom', "also write a DICOM Segmentation and report, which carry the patient's identity"),
  ...[threadsOption, preferOption, seriesOption, volumeOption, fillOption, jsonOption],
  ...slurmOptions,
  new Option('--scans-per-task <count>', 'with --slurm (default: 10)').argParser(wholeNumber(1)),
] as Option[];

type Options = CohortOptions & DetectSettings & SegmentSettings;

/** Prints each failure as it comes, and the time left. */
function followCases(): CohortOptions['onCase'] {
  let [computed, computingMs, lastMs] = [0, 0, performance.now()];
  return ({ case: name, error, skipped }, { done, total }) => {
    if (error && total > 1) printNote(`error: ${name}: ${error}`);
    const tookMs = performance.now() - lastMs;
    lastMs += tookMs;
    if (skipped !== false) return;
    const leftMs = ((computingMs += tookMs) / ++computed) * (total - done);
    if (leftMs > 10_000) printNote(`${done}/${total} scans done, about ${formatDuration(leftMs)} left`);
  };
}

/** Runs `detect` or `segment` in this process, on the active backend. */
export async function predictHere(task: PaperTask, scans: string[], options: Options): Promise<CohortResult> {
  const { detect, segment } = await import('@tomokit/runs/node');
  const predict = { aneurysm: detect, organs: segment }[task];
  return withResuming(task, (listeners) =>
    predict(scans, { ...options, ...listeners, onCase: followCases() }),
  );
}

/** nnU-Net and TotalSegmentator take lists such as `0 1 2`. Here, all but the first would be scans. */
function refuseSpacedLists(scans: readonly string[], { folds, structures }: Options): void {
  const stray = scans.find((scan) => /^[\w-]+$/.test(scan) && !existsSync(scan));
  if (stray === undefined || !(folds ?? structures)) return;
  const example = folds && (!structures || /^\d+$/.test(stray)) ? '--folds 0,1' : '--structures liver,spleen';
  throw new TomokitError(
    'bad-argument',
    `there is no scan "${stray}": a list takes commas, as in ${example}`,
  );
}

/** The action of `detect` and `segment`. */
export async function runCohort(
  task: PaperTask,
  scans: string[],
  given: Options & JobChoice & { scansPerTask?: number },
  words: string[],
): Promise<void> {
  refuseSpacedLists(scans, given);
  const options = { ...given, ...readOptions(given), scansPerJob: given.scansPerTask };
  function show(result: CohortResult): void {
    const lines = result.cases.map(
      ({ case: name, summary = 'failed', skipped }) =>
        `${name}: ${summary}${skipped ? ' (skipped: finished earlier)' : ''}`,
    );
    printResult(options, result, [...lines, `Wrote ${result.table}`]);
    assertAllDone(result.cases);
  }
  if (options.slurm) {
    const { cohortWork } = await import('@tomokit/runs/node');
    const overlap = options.threads === 1 ? false : undefined;
    return runWork(
      words,
      options,
      (more) => cohortWork(task, scans, { ...options, ...more, overlap, onCase: followCases() }),
      show,
    );
  }
  const takeScan = options.threads === 1 ? undefined : readAhead(scans, readOptions(given));
  const { threads } = await startBackend(options);
  const here = { ...options, overlap: threads > 1, takeScan };
  show(await predictHere(task, scans, here));
}
