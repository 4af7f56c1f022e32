/** A case's name as a file name. It keeps the folders, which tell apart scans of the same name. */
export const downloadStem = (caseName: string): string => caseName.replaceAll('/', '-');

/** Saves `stem` followed by `ending` among the browser's downloads. */
export function download(stem: string, ending: string, content: BlobPart): void {
  const href = URL.createObjectURL(new Blob([content], { type: 'application/octet-stream' }));
  Object.assign(document.createElement('a'), { href, download: stem + ending }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
