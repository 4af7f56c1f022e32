// Against what nnU-Net's and TotalSegmentator's own code gave.
import { cpSync, readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import * as tf from '@tensorflow/tfjs-core';
import { decodeSafetensors } from '@tomokit/model-file';
import { planTiles, predictTiled } from '@tomokit/patch-sampler';
import { describeWithData, largestDifference, scratchFolder } from '@tomokit/testing';
import { useTestBackend } from '@tomokit/testing/backends';
import { readLabelMap, readVolume } from '@tomokit/volume-io/node';
import { beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { describeStage } from '../src/model.js';
import { readNnunet, readTotalSegmentator } from '../src/node.js';
import { keepLabels, keepLargestComponent } from '../src/postprocessing.js';
import { openEnsemble, windowOf } from '../src/predict/ensemble.js';
import { createLoader } from '../src/predict/loader.js';
import { preprocess } from '../src/predict/preprocess.js';
import { headerSpacingMm, viewOf } from '../src/predict/view.js';
import { totalSegmentatorTasks } from '../src/published.js';
import { boxAround, labelBox, resampleScan } from '../src/totalsegmentator/wrapper.js';
import { differingShare, edited, golden, labelWith, organs6mm } from './golden.js';

beforeAll(() => useTestBackend());

async function openCase(name, options = {}) {
  const file = (part) => golden('cases', name, part);
  const facts = JSON.parse(readFileSync(file('case.json'), 'utf8'));
  const inputs = readdirSync(file('.')).filter((one) => one.startsWith('input_'));
  const channels = await Promise.all(inputs.map((one) => readVolume(file(one))));
  return { file, facts, channels, model: await readNnunet(golden(facts.model), options) };
}

const channelsFirst = (tensor) => tf.tidy(() => tf.transpose(tensor, [0, 4, 1, 2, 3]).dataSync().slice());

describeWithData("nnU-Net's cases", () => {
  describe.each(['ct', 'ct-small', 'regions', '2d', 'old', 'old-small', 'lowres', 'cascade'])(
    '%s',
    (name) => {
      it('has its labels', { tags: 'long' }, async () => {
        const { file, facts, channels, model } = await openCase(name);
        const previousStage = facts.previousStage && (await readLabelMap(golden(facts.previousStage)));
        const { labels } = await labelWith(model, channels, { previousStage });
        expect(labels).toMatchObject({ size: channels[0].size, affine: channels[0].affine });
        expect(differingShare(labels, await readLabelMap(file('labels_fp32.nii.gz')))).toBeLessThan(0.0005);
        expect(differingShare(labels, await readLabelMap(file('labels.nii.gz')))).toBeLessThan(0.002);
      });

      it('has its crop, input, tiles and logits', { tags: 'long' }, async () => {
        const { file, facts, channels, model } = await openCase(name);
        const { tensors } = decodeSafetensors(readFileSync(file('stages.safetensors')));
        const stage = model.metadata.preprocessing.stages.at(-1);
        const view = viewOf(channels, stage);
        expect(view.spacingMm.toReversed()).toEqual(facts.spacingAfterTranspose);
        expect(view.channels[0].size.toReversed()).toEqual(facts.cropBox.map(([start, end]) => end - start));

        const previous = facts.previousStage && (await readLabelMap(golden(facts.previousStage)));
        const input = await preprocess(view, stage, previous, {});
        const whole = await input.read({ start: [0, 0, 0], size: input.size });
        expect(largestDifference(channelsFirst(whole), tensors.preprocessed.data)).toBeLessThan(1e-4);
        whole.dispose();

        const window = windowOf(describeStage(model, stage), stage, facts.tileStep);
        expect(planTiles(input.size, window)).toHaveLength(facts.tilesPerFold);
        const loader = createLoader(model);
        onTestFinished(loader.dispose);
        if (tensors.patch_input) {
          const { predict, toLogits } = await openEnsemble(
            { ...stage, folds: stage.folds.slice(0, 1) },
            loader,
            async () => {},
          );
          const shape = [1, facts.preprocessedShape[0], ...stage.patchVoxels];
          const tile = tf.tidy(() =>
            tf.transpose(tf.tensor(tensors.patch_input.data, shape), [0, 2, 3, 4, 1]),
          );
          const blended = await predict(tile);
          const logits = tf.tidy(() => tf.expandDims(toLogits(tf.squeeze(blended, [0]))));
          expect(largestDifference(channelsFirst(logits), tensors.patch_logits.data)).toBeLessThan(1e-3);
          tf.dispose([tile, blended, logits]);
        }
        // The larger cases add nothing here but time.
        if (!['ct-small', 'old', 'regions'].includes(name)) return;
        const { predict, toLogits } = await openEnsemble(stage, loader, async () => {});
        const logits = await predictTiled(input, predict, {
          ...window,
          finish: toLogits,
        });
        const gaps = Float32Array.from(
          logits.flatMap(({ data }) => [...data]),
          (value, i) => Math.abs(value - tensors.logits.data[i]),
        ).sort();
        // nnU-Net's own sums in 32 and 16 bits are as far apart.
        expect(gaps[gaps.length >> 1]).toBeCloseTo(facts.fp32.medianLogitDifference, 4);
        expect(gaps.at(-1)).toBeCloseTo(facts.fp32.largestLogitDifference, 2);
      });
    },
  );

  it('runs both stages of the cascade', { tags: 'long' }, async () => {
    const { file, channels, model } = await openCase('cascade');
    // Both references start from the first stage's labels by 16-bit sums.
    const { labels } = await labelWith(model, channels);
    expect(differingShare(labels, await readLabelMap(file('labels.nii.gz')))).toBeLessThan(0.002);
  });

  it('has the postprocessed labels', async () => {
    const postprocessing = readFileSync(golden('cases/ct/postprocessing.pkl'));
    const { file, model } = await openCase('ct', { postprocessing });
    const labels = await readLabelMap(file('labels.nii.gz'));
    expect(model.metadata.preprocessing.postprocessing).toEqual([[1], [3]]);
    for (const group of model.metadata.preprocessing.postprocessing) keepLargestComponent(labels, group);
    expect(differingShare(labels, await readLabelMap(file('labels_postprocessed.nii.gz')))).toBe(0);
  });
});

describeWithData("TotalSegmentator's cases", () => {
  const file = (name) => golden('totalsegmentator', name);
  function open(options) {
    const weights = scratchFolder();
    cpSync(organs6mm, join(weights, 'Dataset298_TotalSegmentator_total_6mm_1559subj'), { recursive: true });
    vi.stubEnv('TOTALSEG_WEIGHTS_PATH', weights);
    onTestFinished(vi.unstubAllEnvs);
    return readTotalSegmentator('totalsegmentator-fastest', options);
  }

  it('has its table of tasks', () => {
    const { tasks, weights, classes, partClasses } = JSON.parse(readFileSync(file('tasks.json'), 'utf8'));
    for (const [task, suffix] of Object.entries({ total: '', total_mr: '-mr', brain_aneurysm: '-aneurysm' }))
      for (const [speed, { taskIds, spacingXyz, trainer, folds, tileStep }] of Object.entries(tasks[task])) {
        const ours = totalSegmentatorTasks[`totalsegmentator${suffix}-${speed}`.replace('-default', '')];
        expect(ours).toMatchObject({ spacingMm: spacingXyz, trainer, tileStep });
        expect(ours.folds?.map(Number) ?? 'every numbered fold').toEqual(folds);
        expect(ours.card.licence.replaceAll(' ', '-')).toContain(weights[taskIds[0]].licence);
        expect(ours.parts.flatMap(({ structures }) => structures)).toEqual(Object.values(classes[task]));
        expect(ours.parts).toEqual(
          taskIds.map((id) => ({
            folder: weights[id].folder,
            url: weights[id].url,
            structures: Object.values(partClasses[id] ?? classes[task]),
          })),
        );
      }
  });

  it.each([1, 3])('has its input and labels at order %i', { tags: 'long' }, async (order) => {
    const scan = await readVolume(file('input.nii.gz'));
    const resampled = await resampleScan(scan, headerSpacingMm(scan), { spacingMm: [6, 6, 6], order }, {});
    const expected = await readVolume(file(`resampled-order${order}.nii.gz`));
    expect(largestDifference(resampled.data, expected.data)).toBeLessThanOrEqual(1);
    const { labels } = await labelWith(open({ resamplingOrder: order }), scan);
    const share = differingShare(labels, await readLabelMap(file(`labels-order${order}.nii.gz`)));
    expect(differingShare(resampled, expected)).toBeLessThan(0.001);
    expect(share).toBeLessThan(0.0005);
  });

  it('keeps the fractions of a scan that is scaled to 0–1', async () => {
    const scan = await readVolume(file('input.nii.gz'));
    const scaled = { ...scan, data: Float32Array.from(scan.data, (value) => value / 4096) };
    const resample = (one) =>
      resampleScan(one, headerSpacingMm(scan), { spacingMm: [6, 6, 6], order: 1 }, {});
    const [whole, fine] = [await resample(scan), await resample(scaled)];
    expect(
      largestDifference(
        fine.data.map((value) => value * 4096),
        whole.data,
      ),
    ).toBeLessThan(1.001);
  });

  it('crops to a structure', { tags: 'long' }, async () => {
    const scan = await readVolume(file('input.nii.gz'));
    const box = boxAround(await readLabelMap(file('roi-mask.nii.gz')), headerSpacingMm(scan));
    expect(box).toEqual({ start: [25, 0, 50], size: [34, 29, 25] });
    const model = await open({ structures: ['kidney left'] });
    const loader = createLoader(model);
    onTestFinished(loader.dispose);
    const run = { model, loader, tileStep: 0.8, wanted: [], heldBytes: 0, title: '' };
    const { labels } = await labelBox(scan, box, model.metadata.preprocessing, run);
    const expected = await readLabelMap(file('labels-roi.nii.gz'));
    keepLabels(labels, [3]);
    expect(differingShare(labels, expected)).toBe(0);

    const rough = await readLabelMap(file('labels-order1.nii.gz'));
    keepLabels(rough, [3]);
    const second = await labelBox(
      scan,
      boxAround(rough, headerSpacingMm(scan)),
      model.metadata.preprocessing,
      run,
    );
    keepLabels(second.labels, [3]);
    expect(differingShare((await labelWith(model, scan)).labels, second.labels)).toBe(0);
  });

  it(
    'merges parts, of which later ones overwrite, and runs only those that are needed',
    { tags: 'long' },
    async () => {
      const weights = scratchFolder();
      const [organs, muscles] = totalSegmentatorTasks['totalsegmentator-mr'].parts.map(({ folder }) =>
        join(weights, folder),
      );
      const trainer = join(organs6mm, readdirSync(organs6mm)[0]);
      // The second part sees other intensities, and so gives other labels.
      cpSync(
        edited(
          trainer,
          'plans.json',
          (plans) => (plans.foreground_intensity_properties_per_channel[0].mean = 60),
        ),
        muscles,
        { recursive: true },
      );
      vi.stubEnv('TOTALSEG_WEIGHTS_PATH', weights);
      for (const variable of ['TOTALSEG_HOME_DIR', 'TOMOKIT_CACHE']) vi.stubEnv(variable, scratchFolder());
      onTestFinished(vi.unstubAllEnvs);
      const scan = await readVolume(golden('cases/old-small/input_0000.nii.gz'));
      const labelsOf = async (structures) =>
        (await labelWith(readTotalSegmentator('totalsegmentator-mr', { structures }), scan)).labels.data;

      const second = await labelsOf([
        'humerus_left',
        'humerus_right',
        'scapula_left',
        'scapula_right',
        'clavicula_left',
      ]);
      await expect(labelsOf()).rejects.toThrow('model fetch totalsegmentator-mr');
      cpSync(organs6mm, organs, { recursive: true });
      const first = await labelsOf(['spleen', 'kidney_right', 'kidney_left', 'gallbladder', 'liver']);
      expect(Math.min(...second.filter(Boolean))).toBe(30);
      expect([
        first.some((label, i) => label && second[i]),
        first.some((label, i) => label && !second[i]),
      ]).toEqual([true, true]);
      expect(
        differingShare({ data: await labelsOf() }, { data: first.map((label, i) => second[i] || label) }),
      ).toBe(0);
    },
  );
});
