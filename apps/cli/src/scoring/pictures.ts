import type { Dataset } from '@tomokit/datasets';
import type { ErrorPictures } from '@tomokit/report/node';
import { printFindings } from '../output.js';

export async function errorPictures(dataset: Dataset, most?: number): Promise<ErrorPictures> {
  const { createErrorPictures } = await import('@tomokit/report/node');
  return createErrorPictures(dataset, {
    most,
    onFinding: (finding) => printFindings(finding.case, [finding]),
  });
}
