// Runs a model on test scans. Each gives a row, `{ kind, name, refusal, ml, dice, referenceMl }`, with lists by organ.
import { countConfusion, dice } from '@tomokit/metrics-kappa';
import { readModel } from '@tomokit/model-file/node';
import { createSegmenter } from '@tomokit/organ-segmentation';
import { affineDeterminant, connectedComponents, labelMapOn, toClosestRas } from '@tomokit/volume';
import { readVolume } from '@tomokit/volume-io/node';
import { alterations, wrongHeaders } from './alterations.js';
import { readLabels } from './cases.js';
import { organs } from './data.js';

const orientationCodes = ['wrong-orientation', 'mirrored'];

/** Yields a CT whole, and then its altered copies. Without labels, only its header is altered. */
export async function* copiesOf({ name, image, label }) {
  const scan = toClosestRas(await readVolume(image));
  const whole = { scan, labels: label && toClosestRas(await readLabels(label)) };
  yield { kind: 'whole', name, ...whole };
  for (const copy of label ? alterations(whole) : wrongHeaders(scan))
    yield { ...copy, name: `${name}, ${copy.name}` };
}

export async function* scansOf(kind, entries) {
  for (const { name, image } of entries) yield { kind, name, scan: await readVolume(image) };
}

/** The voxels of a label's predicted parts that have none in common with the reference. */
function countInvented(found, labels, label) {
  const { ids, components } = connectedComponents(
    labelMapOn(
      found,
      found.data.map((own) => own === label),
    ),
  );
  const real = new Set(ids.data.filter((_, voxel) => labels.data[voxel] === label));
  return components.reduce((sum, { voxels }, i) => sum + (real.has(i + 1) ? 0 : voxels), 0);
}

/** `removed` is the label of an organ that was painted out. */
function compare(found, { labels, removed }) {
  const confusion = countConfusion(labels.data, found.data, { classes: organs.length + 1 });
  const voxelMl = Math.abs(affineDeterminant(labels.affine)) / 1000;
  return {
    dice: organs.map((_, i) => dice(confusion, i + 1)),
    referenceMl: organs.map(
      (_, i) => voxelMl * labels.data.reduce((sum, label) => sum + (label === i + 1), 0),
    ),
    inventedMl: removed && voxelMl * countInvented(found, labels, removed),
  };
}

export async function runTests(path, ...lists) {
  const segmenter = createSegmenter(await readModel(path));
  const rows = [];
  for (const list of lists)
    for await (const test of list) {
      const { labels, volumes, findings } = await segmenter.segment(test.scan, { allow: orientationCodes });
      rows.push({
        kind: test.kind,
        name: test.name,
        refusal: findings.find(({ code }) => orientationCodes.includes(code))?.message,
        ml: volumes.map(({ volumeMl }) => volumeMl),
        ...(test.labels && compare(labels, test)),
      });
    }
  segmenter.dispose();
  return rows;
}
