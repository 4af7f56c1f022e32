// The thread of `readAhead`.
import { parentPort, workerData } from 'node:worker_threads';
import { scanIdOf } from '@tomokit/datasets/node/internal';
import type { Finding } from '@tomokit/volume';
import { type ReadOptions, readVolume } from '@tomokit/volume-io/node';

const [path, options] = workerData as [string, ReadOptions];
const findings: Finding[] = [];
const volume = await readVolume(path, { ...options, onFinding: (finding) => findings.push(finding) });
const id = await scanIdOf(volume, path);
parentPort!.postMessage({ volume, id, findings }, [volume.data.buffer as ArrayBuffer]);
