import { signal } from '@preact/signals';
import { warning } from '@tomokit/volume/internal';
import type { CaseResults, StoredLabelling, StoredResult, StoredSearch } from '../api.js';
import { fetchFile, fetchReference } from '../cases/served.js';
import { messageOf } from './alert.js';
import { type Labelling, type Search, result, showResult, trainedOnFinding } from './results.js';
import { type OpenScan, scan } from './view.js';

/** What the folder has for the case on show. */
export const storedResults = signal<CaseResults>();

/** Loads the fetched files into the worker. It is skipped if a model run has finished meanwhile. */
type Keep = () => Promise<Omit<Search, 'origin'> | Omit<Labelling, 'origin'>>;

async function fetchSearch({ worker }: OpenScan, stored: StoredSearch): Promise<Keep> {
  const { detections, findings, threshold, minVolumeMm3 } = stored;
  const [searched, probability] = await Promise.all([stored.searched, stored.probability].map(fetchFile));
  return async () => {
    await worker.keepSearch({ searched, probability });
    return {
      task: 'aneurysm',
      detections,
      findings,
      threshold,
      defaultThreshold: threshold,
      leastThreshold: minVolumeMm3 === undefined ? threshold : 0,
      async at(other) {
        if (other === threshold) return detections;
        if (minVolumeMm3 === undefined) return detections.filter(({ score }) => score >= other);
        return worker.detectionsAt(other, minVolumeMm3);
      },
    };
  };
}

async function fetchLabelling({ worker, name }: OpenScan, stored: StoredLabelling): Promise<Keep> {
  const findings = [...stored.findings];
  const noteFault = (error: unknown): undefined =>
    void findings.push(warning('reference', `the reference is not shown: ${messageOf(error)}`));
  const [labels, reference] = await Promise.all([
    fetchFile(stored.labels),
    stored.hasReference ? fetchReference(name).catch(noteFault) : undefined,
  ]);
  return async () => {
    const places = await worker.keepLabels(labels, reference);
    return { task: 'organs', volumes: stored.volumes, places, findings, hasReference: Boolean(reference) };
  };
}

export async function showStoredResult(owner: OpenScan, stored: StoredResult): Promise<void> {
  const isWanted = (): boolean => scan.value === owner && !result.value;
  const isSearch = stored.task === 'aneurysm';
  const keep = await (isSearch ? fetchSearch(owner, stored) : fetchLabelling(owner, stored));
  if (!isWanted()) return;
  const found = await keep();
  const origin = `From tomokit ${isSearch ? 'detect' : 'segment'}${stored.model ? `, with ${stored.model}` : ''}`;
  const findings = [...found.findings, ...(stored.trainedOn ? [trainedOnFinding] : [])];
  if (isWanted()) showResult({ ...found, findings, origin });
}
