// The training cases that are made from the data. Each is written once, under `folder`.
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { readModel } from '@tomokit/model-file/node';
import { createSegmenter } from '@tomokit/organ-segmentation';
import { labelMapOn, toLabelMap, voxelCount } from '@tomokit/volume';
import { readVolume, writeVolume } from '@tomokit/volume-io/node';
import { reshape } from './reshape.js';
import { trimPancreas } from './trim-pancreas.js';

export const readLabels = async (path) => toLabelMap(await readVolume(path));

/** `make` gives the `labels`, and the `scan` unless the case has an `image` already. */
async function madeCase(folder, { name, image = resolve(folder, `${name}.nii`) }, make) {
  const label = resolve(folder, `${name}-labels.nii.gz`);
  if (!existsSync(label)) {
    const { scan, labels } = await make();
    if (scan) await writeVolume(image, scan);
    await writeVolume(label, labels);
  }
  return { name, image, label };
}

/** A labelled case again, with the organs of each of the shapes. */
export async function reshapedCases(folder, { name, image, label }, shapes) {
  const cases = [];
  for (const [i, { path, values }] of shapes.entries()) {
    const make = async () => {
      const map = await readLabels(path);
      const shape = labelMapOn(
        map,
        map.data.map((value) => 1 + values.findIndex((own) => own.includes(value))),
      );
      return reshape({ scan: await readVolume(image), labels: await readLabels(label) }, shape);
    };
    cases.push(await madeCase(folder, { name: `${name}-shape${i}` }, make));
  }
  return cases;
}

/** A case with none of the organs, of the scan that `load` gives. */
export const emptyCase = (folder, name, load) =>
  madeCase(folder, { name }, async () => {
    const scan = await load();
    return { scan, labels: labelMapOn(scan, new Uint8Array(voxelCount(scan))) };
  });

/** The scans are known to hold the organs, so the model's doubts are left out. */
async function opinionOf(path, scan) {
  const { metadata, weights } = await readModel(path);
  const preprocessing = { ...metadata.preprocessing, confidence: undefined };
  const segmenter = createSegmenter({ metadata: { ...metadata, preprocessing }, weights });
  return (await segmenter.segment(scan).finally(segmenter.dispose)).labels;
}

/** The unlabelled CTs, with a model's labels. */
export async function modelLabelledCases(folder, unlabelled, model, unsureMm) {
  const cases = [];
  for (const entry of unlabelled) {
    const make = async () => {
      const scan = await readVolume(entry.image);
      return { labels: trimPancreas(scan, await opinionOf(model, scan), unsureMm) };
    };
    cases.push(await madeCase(folder, entry, make));
  }
  return cases;
}
