import { formatReading, formatVerdicts } from '@tomokit/annotations';
import { type Work, hasSameVerdicts } from './work.js';

/** Scans of one name keep the folders that tell them apart. */
export const downloadStem = (caseName: string): string => caseName.replaceAll('/', '-');

/** Saves `CASE` followed by `ending` among the browser's downloads. */
export function download(caseName: string, ending: string, content: BlobPart): void {
  const href = URL.createObjectURL(new Blob([content], { type: 'application/octet-stream' }));
  const name = downloadStem(caseName) + ending;
  Object.assign(document.createElement('a'), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** `earlier` is the text of the case's `.mrk.json`, whose other markups are kept. */
export function downloadWork(caseName: string, work: Work, saved: Work, earlier?: string): Promise<boolean> {
  download(caseName, '.mrk.json', formatReading(work, earlier));
  if (!hasSameVerdicts(work, saved)) download(caseName, '.verdicts.json', formatVerdicts(work.verdicts));
  return Promise.resolve(true);
}
