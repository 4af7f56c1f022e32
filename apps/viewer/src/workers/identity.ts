// What a scan is known by, in saved files and in downloads' names.
import { type ScanIdentity, sampledBytes } from '@tomokit/annotations/internal';
import { hashScan } from '@tomokit/training/internal';
import type { Volume } from '@tomokit/volume';
import type { DicomSeries } from '@tomokit/volume-io/dicom';
import { describeSeries } from '@tomokit/volume-io/internal';
import { hashOf } from './fingerprint.js';

export interface DicomFacts {
  /** As the commands call the series. */
  readonly pseudonym: string;
  readonly number?: number;
  /** All that can be asked for by number. */
  readonly series: readonly { readonly number: number; readonly title: string }[];
}

export function dicomFacts(chosen: DicomSeries, all: readonly DicomSeries[]): DicomFacts {
  const { studyUid, patientKey, seriesUid, number } = chosen;
  const titles = new Map(
    all.flatMap((one) => (one.size && one.number !== undefined ? [[one.number, describeSeries(one)]] : [])),
  );
  return {
    pseudonym: `case-${hashOf([studyUid, patientKey, seriesUid].join('\n')).slice(0, 12)}`,
    number,
    series: [...titles].map(([one, title]) => ({ number: one, title })),
  };
}

/** Of a DICOM folder, only the series' own files count. */
export async function sampleOfFiles(files: readonly File[], series?: DicomSeries): Promise<string> {
  const byName = new Map(files.map((file) => [file.name, file]));
  return hashOf(await sampledBytes(series?.files.map((name) => byName.get(name)!) ?? files, (file) => file));
}

/** `scan` is in its closest RAS order. */
export async function identityOf(scan: Volume, sample: string): Promise<ScanIdentity> {
  return { sha256: await hashScan(scan, {}), size: scan.size, affine: [...scan.affine], sample };
}
