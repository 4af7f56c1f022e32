import * as tf from '@tensorflow/tfjs-core';
import { type GridPoints, pointPositions } from '@tomokit/pointcloud-features';
import type { Latent, Sconet } from '@tomokit/sconet';
import { meanLogits } from '@tomokit/training/internal';
import { type Random, type TaskOptions, reportProgress } from '@tomokit/volume';
import { type ContouredScan, describeContours } from './contoured-scan.js';
import { decodeDescriptors } from '../descriptor-coding.js';
import { drawFrom } from './draw.js';
import {
  type Window,
  centredOn,
  coveringWindows,
  depthIn,
  inFrame,
  networkPositions,
  pointsIn,
  windowOverlap,
} from '../frame.js';
import type { OrganPreprocessing } from './settings.js';

export interface EncodedWindow {
  readonly window: Window;
  /** One for each network. */
  readonly latents: Latent[];
}

/** The latent grid of each window that holds a contour point. You dispose them. */
export async function encodeWindows(
  networks: readonly Sconet[],
  scan: ContouredScan,
  settings: OrganPreprocessing,
  random: Random,
  listeners: TaskOptions,
): Promise<EncodedWindow[]> {
  const grid = inFrame(scan.contours.grid, scan.frame);
  const all = pointPositions({ grid, voxels: scan.contours.voxels });
  const draws = coveringWindows(scan.frame, settings.window).flatMap((window) => {
    const inside = pointsIn(window, all).map((n) => scan.contours.voxels[n]);
    return inside.length > 0 ? [{ window, voxels: drawFrom(random, inside, settings.points) }] : [];
  });
  // All windows share one pass over the scan.
  const drawn = new Int32Array(draws.length * settings.points);
  draws.forEach(({ voxels }, i) => drawn.set(voxels, i * settings.points));
  const coded = await describeContours(scan, drawn, settings, listeners);

  const encoded: EncodedWindow[] = [];
  try {
    for (const [i, { window, voxels }] of draws.entries()) {
      await reportProgress(listeners, { stage: 'encoding', done: i, total: draws.length });
      const rows = voxels.map((_, n) => i * settings.points + n);
      const positions = networkPositions({ grid, voxels }, centredOn(window));
      const cloud = { positions, descriptors: decodeDescriptors(coded, rows) };
      // Tabulating takes five times the memory, so it is done only for one window and one network.
      const isLone = draws.length * networks.length === 1;
      const latents = tf.tidy(() =>
        networks.map((network) => (isLone ? network.tabulate(network.encode(cloud)) : network.encode(cloud))),
      );
      encoded.push({ window, latents });
    }
    await reportProgress(listeners, { stage: 'encoding', done: draws.length, total: draws.length });
    return encoded;
  } catch (error) {
    disposeWindows(encoded);
    throw error;
  }
}

export function disposeWindows(encoded: readonly EncodedWindow[]): void {
  tf.dispose(encoded.map(({ latents }) => latents));
}

export function predictTogether(
  networks: readonly Sconet[],
  latents: readonly Latent[],
  queries: Float32Array,
): Promise<Float32Array> {
  return meanLogits(networks, (network, i) => network.predict(latents[i], queries));
}

/** The logits of voxels placed in the frame. Windows fade towards their borders. Outside them all, logits are 0. */
export async function blendedLogits(
  networks: readonly Sconet[],
  encoded: readonly EncodedWindow[],
  { grid, voxels }: GridPoints,
  windowSide = 1,
): Promise<Float32Array> {
  const [first] = encoded;
  if ([...first.window.low, ...first.window.high].every((bound) => !Number.isFinite(bound)))
    return predictTogether(
      networks,
      first.latents,
      networkPositions({ grid, voxels }, centredOn(first.window)),
    );
  const { classes } = networks[0].config;
  const positions = pointPositions({ grid, voxels });
  const blend = new Float32Array(voxels.length * classes);
  const totals = new Float64Array(voxels.length);
  for (const { window, latents } of encoded) {
    const inside = pointsIn(window, positions);
    if (inside.length === 0) continue;
    const queries = networkPositions({ grid, voxels: inside.map((n) => voxels[n]) }, centredOn(window));
    const logits = await predictTogether(networks, latents, queries);
    for (let i = 0; i < inside.length; i++) {
      const n = inside[i];
      const weight = Math.min(depthIn(window, positions, 3 * n), windowOverlap * windowSide);
      totals[n] += weight;
      const share = weight / totals[n];
      for (let k = 0; k < classes; k++) {
        blend[n * classes + k] += share * (logits[i * classes + k] - blend[n * classes + k]);
      }
    }
  }
  return blend;
}
