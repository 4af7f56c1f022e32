// What a scan is known by, in saved files and in downloads' names.
import type { ScanId } from '@tomokit/datasets';
import { boundsOf, isSameScan, sampledBytes } from '@tomokit/datasets/internal';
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

export interface Identity {
  /** What a reading records. */
  readonly id: () => Promise<ScanId>;
  readonly has: (id: ScanId) => Promise<boolean>;
}

/** Of a DICOM folder, only the series' own files count. */
export async function identityOf(
  scan: Volume,
  files: readonly File[],
  series?: DicomSeries,
): Promise<Identity> {
  const byName = new Map(files.map((file) => [file.name, file]));
  const own = series?.files.map((name) => byName.get(name)!) ?? files;
  const sample = hashOf(await sampledBytes(own, (file) => file));
  let [hashing, fileHashing]: [Promise<ScanId>?, Promise<string>?] = [];
  const id = () =>
    (hashing ??= hashScan(scan, {}).then((voxels) => ({ voxels, boundsMm: boundsOf(scan), sample })));
  const fileHash = () =>
    (fileHashing ??= own[0].arrayBuffer().then((bytes) => hashOf(new Uint8Array(bytes))));
  return {
    id,
    has: async (named) =>
      named.sample === sample ||
      (named.voxels !== undefined && isSameScan(named, await id())) ||
      (named.file !== undefined && named.file === (await fileHash())),
  };
}
