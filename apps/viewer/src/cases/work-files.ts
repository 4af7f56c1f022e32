// A reader's work as the texts of a `.mrk.json` and a `.verdicts.json` file, each of which names its scan.
import {
  type Reading,
  formatReading,
  formatVerdicts,
  parseReading,
  parseVerdicts,
} from '@tomokit/annotations';
import { savedForScan, scanOfSaved } from '@tomokit/datasets/internal';
import { aboutFile } from '@tomokit/volume/internal';
import { download } from './download.js';
import type { LoadedWork, ShownScan } from './source.js';
import { type Work, noWork, noteOfOthers } from './work.js';

interface NamedText {
  readonly name: string;
  readonly text: string;
}

export interface WorkFiles {
  /** From whatever annotation the case has. */
  readonly reading?: Reading;
  /** The `.mrk.json` file that `reading` came from. */
  readonly markups?: NamedText;
  readonly verdicts?: NamedText;
  readonly notes: readonly string[];
  readonly fault?: string;
}

export interface ReadWork extends LoadedWork {
  /** The loaded `.mrk.json` text. Saving keeps its other markups, such as curves. */
  readonly earlier?: string;
}

/** Never throws: an unreadable file is left out, and reported in `fault` or `notes`. */
export async function readWork(files: WorkFiles, scan: ShownScan): Promise<ReadWork> {
  const isOwn = async (text: string, named = scanOfSaved(text)) => !named || scan.is(named);
  const { reading: { aneurysms, read } = noWork, markups, verdicts } = files;
  const notes = [...files.notes];
  let { fault } = files;
  let work: Work = markups ? noWork : { ...noWork, aneurysms, read };
  let [ofOtherScan, earlier]: [Work?, string?] = [];
  if (markups && !fault) {
    await aboutFile(markups.name, async () => {
      if (!(await isOwn(markups.text))) return void (ofOtherScan = { ...noWork, aneurysms });
      notes.push(...noteOfOthers(parseReading(markups.text)));
      [work, earlier] = [{ ...noWork, aneurysms, read }, markups.text];
    }).catch((error: Error) => (fault = error.message));
  }
  if (verdicts) {
    await aboutFile(verdicts.name, async () => {
      const given = parseVerdicts(verdicts.text);
      if (await isOwn(verdicts.text)) work = { ...work, verdicts: given };
      else ofOtherScan = { ...(ofOtherScan ?? noWork), verdicts: given };
    }).catch((error: Error) => notes.push(error.message));
  }
  return { work, notes, fault, ofOtherScan, earlier };
}

export async function formatWork(
  work: Work,
  scan: ShownScan,
  earlier?: string,
): Promise<{ annotation: string; verdicts: string }> {
  const identity = await scan.identity();
  return {
    annotation: savedForScan(formatReading(work, earlier), identity),
    verdicts: savedForScan(formatVerdicts(work.verdicts), identity),
  };
}

export async function downloadWork(
  work: Work,
  saved: Work,
  scan: ShownScan,
  earlier?: string,
): Promise<void> {
  const { annotation, verdicts } = await formatWork(work, scan, earlier);
  download(scan.stem, '.mrk.json', annotation);
  if (work.verdicts.length + saved.verdicts.length > 0) download(scan.stem, '.verdicts.json', verdicts);
}
