// What a scan is known by, in saved files and in downloads' names.
import type { ScanId } from '@tomokit/datasets';
import { boundsOf, isSameScan, sampledBytes } from '@tomokit/datasets/internal';
import { hashScan } from '@tomokit/training/internal';
import type { Volume } from '@tomokit/volume';
import type { DicomSeries } from '@tomokit/volume-io/dicom';
import { describeSeries, pseudonymOfSeries } from '@tomokit/volume-io/internal';
import { hashOf } from './fingerprint.js';

export interface DicomFacts {
  /** The name that the commands give the series. */
  readonly pseudonym: string;
  readonly number?: number;
  /** The folder's series that can be chosen by number. */
  readonly series: readonly { readonly number: number; readonly title: string }[];
}

export async function dicomFacts(
  files: readonly File[],
  chosen: DicomSeries,
  all: readonly DicomSeries[],
): Promise<DicomFacts> {
  const read = async (name: string) =>
    new Uint8Array(await files.find((file) => file.name === name)!.arrayBuffer());
  const titles = new Map(
    all.flatMap((one) => (one.size && one.number !== undefined ? [[one.number, describeSeries(one)]] : [])),
  );
  return {
    pseudonym: await pseudonymOfSeries(chosen, read, hashOf),
    number: chosen.number,
    series: [...titles].map(([one, title]) => ({ number: one, title })),
  };
}

export interface Identity {
  /** The scan's identity, as a saved reading records it. */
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
