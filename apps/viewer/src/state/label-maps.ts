import { baseOf } from '../cases/sort-dropped.js';
import { moved } from '../workers/threads.js';
import { showOwnResult, unsavedResults } from './kept-results.js';
import { type OpenScan, scan } from './view.js';

const replacesResult =
  "The model's result on this scan has not been downloaded. Show the label map in its place?";

/**
 * Shows a dropped label map on the scan. False if the files hold none. A map on another grid is an error if
 * its name marks it as labels (`isNamedSo`); otherwise it is taken for another scan.
 */
export async function overlayLabels(owner: OpenScan, files: File[], isNamedSo: boolean): Promise<boolean> {
  const found = await owner.worker.readLabels(files, isNamedSo);
  if (!found) return false;
  if (scan.value !== owner || (unsavedResults.value.includes(owner.key) && !confirm(replacesResult)))
    return true;
  const { labels, volumes, findings } = found;
  const places = await owner.worker.keepLabels(moved(labels, labels));
  const origin = `From ${found.isDicom ? 'DICOM labels' : baseOf(files[0].name)}`;
  if (scan.value === owner) showOwnResult(owner, { task: 'organs', volumes, places, findings, origin });
  return true;
}
