/** @module-tag long */
import { decodeModel, decodeSafetensors, encodeModel } from '@tomokit/model-file';
import { dataPath, describeWithData, largestDifference } from '@tomokit/testing';
import { useTestBackend } from '@tomokit/testing/backends';
import { cropVolume, reorientLike } from '@tomokit/volume';
import { readLabelMap, readVolume } from '@tomokit/volume-io/node';
import { readBytes } from '@tomokit/volume-io/node/internal';
import { beforeAll, expect, it } from 'vitest';
import { encodeDescriptors } from '../src/descriptor-coding.js';
import { frameOf, networkPositions } from '../src/frame.js';
import { createSegmenter, importSconetCheckpoint, organPresets } from '../src/index.js';
import { diceOf, restore } from './scans.js';

const golden = (name) => dataPath('golden/sconet', name);
const readTensors = async (name) => decodeSafetensors(await readBytes(golden(name))).tensors;

describeWithData("the authors' checkpoint on a real CT", () => {
  let checkpoint, scan, segmenter, result;

  beforeAll(async () => {
    await useTestBackend({ threads: 2 });
    checkpoint = await readBytes(golden('model_best.pt'));
    scan = await readVolume(golden('ct.nii.gz'));
    segmenter = createSegmenter(decodeModel(encodeModel(importSconetCheckpoint(checkpoint))));
    result = await segmenter.segment(scan);
  });

  it('reaches a mean Dice of 0.87 over liver, kidneys and spleen', async () => {
    const [liver, kidneys, spleen] = diceOf(
      await readLabelMap(golden('labels.nii.gz')),
      result.labels,
      [1, 2, 3],
    );
    expect((liver + kidneys + spleen) / 3).toBeGreaterThanOrEqual(0.87);
    expect(result.labels.source).toEqual(scan.source);
    expect(result.findings).toContainEqual(expect.objectContaining({ message: 'not found: pancreas' }));
  });

  it('finds the same organs at one end of a scan of 660 mm', async () => {
    const [nx, ny, nz] = scan.size;
    const box = { start: [0, 0, -108], size: [nx, ny, nz + 108], fill: 0 };
    const long = cropVolume(scan, box);
    // The lowest slices, back and forth, stand in for the thighs.
    for (let z = 0; z < 108; z++) {
      const from = Math.abs((z % 54) - 27) * nx * ny;
      long.data.set(scan.data.subarray(from, from + nx * ny), z * nx * ny);
    }
    const { labels } = await segmenter.segment(long);
    const truth = cropVolume(await readLabelMap(golden('labels.nii.gz')), box);
    expect(diceOf(truth, labels, [1, 2, 3]).reduce((a, b) => a + b) / 3).toBeGreaterThanOrEqual(0.85);
  });

  it('gives the same anatomy in a left-handed axis order', async () => {
    const stored = restore(scan, [2, 0, 1], [true, false, false]);
    const { labels } = await segmenter.segment(stored);
    expect(labels.size).toEqual(stored.size);
    expect(labels.affine).toEqual(stored.affine);
    expect(largestDifference(reorientLike(labels, scan).data, result.labels.data)).toBe(0);
  });

  it('gives nearly the same organs when every voxel is queried', async () => {
    const { labels } = await segmenter.segment(scan, { dense: true });
    expect(Math.min(...diceOf(labels, result.labels, [1, 2, 3]))).toBeGreaterThanOrEqual(0.999);
  });

  it("puts contour points where the authors' code does", async () => {
    const { contour_index: drawn, points } = await readTensors('generate-input.safetensors');
    const contours = await readLabelMap(golden('ct-contours.nii.gz'));
    const [nx, ny, nz] = contours.size;
    const listed = [];
    for (let x = 0; x < nx; x++)
      for (let y = 0; y < ny; y++)
        for (let i = x + nx * y; i < nx * ny * nz; i += nx * ny) if (contours.data[i]) listed.push(i);
    const { fromWorld } = frameOf(scan, organPresets.paper.preprocessing);
    const positions = networkPositions(
      { grid: contours, voxels: drawn.data.map((n) => listed[n]) },
      fromWorld,
    );
    expect(largestDifference(positions, points.data)).toBeLessThan(1e-6);
  });

  it('quantises descriptors as they do, given the same peaks', async () => {
    const { descriptor, quantised, scales } = await readTensors('ct-surf.safetensors');
    const values = new Float32Array(descriptor.data.length + 48);
    values.set(descriptor.data);
    values.set(
      scales.data.map((step) => 127 * step),
      descriptor.data.length,
    );
    const { codes } = encodeDescriptors(values, organPresets.paper.preprocessing.descriptors);
    expect(quantised.data.filter((code, i) => code !== codes[i]).length).toBeLessThanOrEqual(2);
  });

  it('takes the grid as an option, and checks the number of labels', () => {
    expect(importSconetCheckpoint(checkpoint, { gridSize: 64 }).metadata.architecture.gridSize).toBe(64);
    expect(() => importSconetCheckpoint(checkpoint, { labels: ['background', 'liver'] })).toThrow('fc_out');
  });
});
