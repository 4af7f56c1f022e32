// The thread of `readAhead`. It loads nothing but the readers.
import { parentPort, workerData } from 'node:worker_threads';
import type { Finding } from '@tomokit/volume';
import { type ReadOptions, readVolume } from '@tomokit/volume-io/node';

const [path, options] = workerData as [string, ReadOptions];
const findings: Finding[] = [];
const volume = await readVolume(path, { ...options, onFinding: (finding) => findings.push(finding) });
parentPort!.postMessage({ volume, findings }, [volume.data.buffer as ArrayBuffer]);
