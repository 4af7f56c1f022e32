import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import * as tf from '@tensorflow/tfjs-core';
import { Network, describeArchitecture } from '@tomokit/networks';
import { readNnunet } from '@tomokit/nnunet/node';
import type { Job } from '../job.js';
import { command } from './commands.js';
import { type Task, readTensors, take } from './task.js';

/** The peer is the network alone, so that is what is checked: the first part's first fold, on a small tile. */
export function nnunetCommand(
  job: Job & { weights: string; scan: string; noise: string; model?: string },
): Task {
  process.env.TOTALSEG_WEIGHTS_PATH = job.weights;
  return {
    ...command({ model: job.weights, ...job, command: 'segment' }),
    async check() {
      const { metadata, readFold } = await readNnunet(join(job.weights, readdirSync(job.weights).sort()[0]));
      const { networks } = metadata.architecture as { networks: Record<string, unknown> };
      const network = new Network(
        describeArchitecture(networks['3d_fullres']),
        await readFold!('3d_fullres', '0'),
      );
      const { data, shape } = (await readTensors(job.noise)).x;
      return take(tf.tidy(() => network.predict(tf.tensor(data, shape)))).finally(() => network.dispose());
    },
  };
}
