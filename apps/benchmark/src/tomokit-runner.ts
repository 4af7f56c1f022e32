import { readFile } from 'node:fs/promises';
import { createInterface } from 'node:readline';
import * as tf from '@tensorflow/tfjs-core';
import { useBackend } from '@tomokit/backends';
import { type Weights, decodeSafetensors } from '@tomokit/model-file';
import { binaryCrossEntropy, constantRate, createAdamW, train } from '@tomokit/training';
import { UNet3d } from '@tomokit/unet3d';
import type { Job, Run } from './contender.js';

const job = JSON.parse(process.argv[2]) as Job;
await useBackend(job.backend, { threads: job.threads });
const { input, target, ...weights } = decodeSafetensors(await readFile(job.tensorsFile)).tensors as Weights;
const [x, y] = [input, target].map(({ data, shape }) => tf.tensor(data, shape));
const network = new UNet3d(job.network, weights);

type Work = () => Promise<ArrayLike<number>>;

function inference(): Work {
  return async () => {
    const logits = network.predict(x, { marginVoxels: job.marginVoxels });
    const values = await logits.data();
    logits.dispose();
    return values;
  };
}

function training(): Work {
  const optimiser = createAdamW(network.trainable, { weightDecay: 0 });
  return async () => {
    const losses: number[] = [];
    await train({
      variables: network.trainable,
      optimiser,
      steps: 1,
      rate: constantRate(job.rate),
      prepare: () => undefined,
      loss: () => binaryCrossEntropy(network.forward(x), y),
      onStep: ({ loss }) => void losses.push(loss),
    });
    return losses;
  };
}

const work = { inference, training }[job.kind]();
const requests = createInterface({ input: process.stdin })[Symbol.asyncIterator]();
while (!(await requests.next()).done) {
  const start = performance.now();
  const result = await work();
  const run: Run = {
    seconds: (performance.now() - start) / 1000,
    runtime: `tomokit on ${job.backend}, Node ${process.versions.node}`,
    peakMiB: process.resourceUsage().maxRSS / 1024,
    result: Array.from(result),
  };
  console.log(JSON.stringify(run));
}
