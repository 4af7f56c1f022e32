import * as tf from '@tensorflow/tfjs-core';
import { createDetector, initAneurysmModel } from '@tomokit/aneurysm-detection';
import { conv3d, createVariables, valueAndGradients } from '@tomokit/ops3d';
import { createSegmenter, initOrganModel } from '@tomokit/organ-segmentation';
import { Sconet, parseSconetConfig } from '@tomokit/sconet';
import { registerGradients } from '@tomokit/training';
import { UNet3d, type UNetConfig } from '@tomokit/unet3d';
import {
  type Task,
  readImplicitUNet,
  readModel,
  readNetwork,
  readTensors,
  readUpright,
  take,
} from './task.js';

export interface TileJob {
  readonly network: UNetConfig;
  readonly weights: string;
  readonly noise: string;
  readonly marginVoxels: number;
}

export async function tile({ network, weights, noise, marginVoxels }: TileJob): Promise<Task> {
  const unet = new UNet3d(network, await readTensors(weights));
  const { x } = createVariables(await readTensors(noise));
  return { run: () => take(unet.predict(x, { marginVoxels })) };
}

export async function convolve(job: {
  noise: string;
  gradients: boolean;
  stride: [number, number, number];
}): Promise<Task> {
  await registerGradients();
  const { x, filter, dy } = createVariables(await readTensors(job.noise));
  const withGradients = () =>
    valueAndGradients(() => tf.sum(tf.mul(conv3d(x, filter, { stride: job.stride }), dy)), [x, filter])
      .gradients;
  const compute = () =>
    tf.tidy(() => (job.gradients ? withGradients() : [conv3d(x, filter, { stride: job.stride })]));
  return { run: () => tf.dispose(compute()), check: () => take(...compute()) };
}

export async function implicitPatch(job: { model: string; noise: string }): Promise<Task> {
  const network = await readImplicitUNet(job.model);
  const { cells } = createVariables(await readTensors(job.noise));
  return { run: () => take(network.encode(cells as tf.Tensor4D)) };
}

export async function networkPatch(job: { model: string; noise: string }): Promise<Task> {
  const network = await readNetwork(job.model);
  const { x } = createVariables(await readTensors(job.noise));
  return { run: () => take(network.predict(x)) };
}

/** Encodes a cloud, and gives the logits at its own points. */
export async function sconet(job: { model: string; cloud: string }): Promise<Task> {
  const { metadata, weights } = await readModel(job.model);
  const network = new Sconet(parseSconetConfig(metadata.architecture), weights);
  const { positions, descriptors } = await readTensors(job.cloud);
  return {
    async run() {
      const latent = network.encode({ positions: positions.data, descriptors: descriptors.data });
      return [await network.predict(latent, positions.data).finally(() => latent.dispose())];
    },
  };
}

/** Encodes a cloud, and queries a lattice slice by slice. */
export async function sconetLattice(job: { model: string; cloud: string; size: number[] }): Promise<Task> {
  const { metadata, weights } = await readModel(job.model);
  const network = new Sconet(parseSconetConfig(metadata.architecture), weights);
  const { positions, descriptors } = await readTensors(job.cloud);
  const [nx, ny, nz] = job.size;
  const place = (index: number, length: number): number => 0.8 * (index / (length - 1) - 0.5);
  const slices = Array.from({ length: nz }, (_, z) => {
    const queries = new Float32Array(3 * nx * ny);
    for (let n = 0; n < nx * ny; n++)
      queries.set([place(n % nx, nx), place(Math.floor(n / nx), ny), place(z, nz)], 3 * n);
    return queries;
  });
  async function query(batches: Float32Array[]): Promise<Float32Array[]> {
    const tables = tf.tidy(() =>
      network.tabulate(network.encode({ positions: positions.data, descriptors: descriptors.data })),
    );
    const logits = [];
    for (const queries of batches) logits.push(await network.predict(tables, queries));
    tf.dispose(tables);
    return logits;
  }
  return { run: () => query(slices), check: () => query([positions.data]) };
}

export async function segmentCall(job: { model: string; scan: string }): Promise<Task> {
  const segmenter = createSegmenter(await readModel(job.model));
  const scan = await readUpright(job.scan);
  return { run: async () => [(await segmenter.segment(scan)).labels.data] };
}

/** One prediction by each pipeline. */
export async function predictBoth(job: { head: string; ct: string }): Promise<Task> {
  const detector = createDetector(initAneurysmModel({ preset: 'tiny' }));
  const segmenter = createSegmenter(initOrganModel({ preset: 'tiny' }));
  const [head, ct] = [await readUpright(job.head), await readUpright(job.ct)];
  return {
    async run() {
      await detector.detect(head);
      await segmenter.segment(ct);
    },
  };
}
