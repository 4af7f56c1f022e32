import { createHash } from 'node:crypto';
import { openAsBlob } from 'node:fs';
import { type ScanIdentity, isSameScan, sampledBytes } from '@tomokit/annotations/internal';
import { toClosestRas } from '@tomokit/volume';
import { readVolume } from '@tomokit/volume-io/node';
import { volumeFiles } from '@tomokit/volume-io/node/internal';
import { scanHash } from './scan-hash.js';

async function differs(image: string, named: ScanIdentity): Promise<boolean> {
  const sampled = await sampledBytes(await volumeFiles(image), (file) => openAsBlob(file));
  if (createHash('sha256').update(sampled).digest('hex') === named.sample) return false;
  const scan = toClosestRas(await readVolume(image, { fillNonFinite: 0 }));
  return !isSameScan(named, { sha256: scanHash(scan), size: scan.size, affine: [...scan.affine] });
}

/** Whether a reading names another scan than the one at `image`. One that cannot be read fails when it is loaded. */
export async function isOtherScan(image: string, named: ScanIdentity | undefined): Promise<boolean> {
  return named !== undefined && differs(image, named).catch(() => false);
}
