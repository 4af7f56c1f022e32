// A tiny synthetic set in nnU-Net v2's layout, for nnunet-metrics.js to score when it is given no folders.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createLabelMap, scalingAffine } from '@tomokit/volume';
import { writeVolume } from '@tomokit/volume-io/node';

const grid = { size: [32, 32, 16], affine: scalingAffine([0.8, 0.8, 2]), space: 'LPS' };

/** Each ball is its label, its centre's x and its radius, in mm. A later ball covers an earlier one. */
function labelMapOf(balls) {
  const data = Uint8Array.from({ length: 32 * 32 * 16 }, (_, i) => {
    const [x, y, z] = [0.8 * (i % 32), 0.8 * ((i >> 5) % 32), 2 * (i >> 10)];
    return balls.findLast(([, at, radius]) => Math.hypot(x - at, y - 12, z - 15) < radius)?.[0] ?? 0;
  });
  return createLabelMap(data, grid);
}

// prettier-ignore
const cases = {
  case_001: { reference: [[1, 12, 9], [2, 12, 4]], prediction: [[1, 13.5, 9], [2, 13, 3]] },
  case_002: { reference: [[1, 12, 8], [3, 19, 5]], prediction: [[1, 14, 8.5], [2, 19, 3]] },
};

function temporaryFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'nnunet-'));
  process.on('exit', () => rmSync(folder, { recursive: true }));
  return folder;
}

/** Gives the folder of the labels, and that of the predictions. */
export async function writeSyntheticSet(folder = temporaryFolder()) {
  const [labels, predictions] = [join(folder, 'labelsTs'), join(folder, 'predictions')];
  for (const [name, { reference, prediction }] of Object.entries(cases)) {
    await writeVolume(join(labels, `${name}.nii.gz`), labelMapOf(reference));
    await writeVolume(join(predictions, `${name}.nii.gz`), labelMapOf(prediction));
  }
  const dataset = {
    channel_names: { 0: 'CT' },
    labels: { background: 0, liver: [1, 2], tumour: 2, ignore: 3 },
    regions_class_order: [1, 2],
    file_ending: '.nii.gz',
  };
  writeFileSync(join(predictions, 'dataset.json'), JSON.stringify(dataset));
  return [labels, predictions];
}
