// Renders a folder of artery masks, listed in its aneurysms.csv, as a training and a test set of angiograms.
import { join } from 'node:path';
import { crc32 } from 'node:zlib';
import { renderArteries } from '@tomokit/phantoms';
import { createRandom } from '@tomokit/volume';
import { pairOf, writeCohort } from './starters/aneurysm/cohort.js';
import { listTrees } from './starters/aneurysm/trees.js';

const [masks, out, seed = '0'] = process.argv.slice(2);
if (out === undefined || !/^\d+$/.test(seed)) {
  console.error('usage: node tools/render-arteries.js ARTERIES_DIR OUT_DIR [SEED]');
  process.exit(2);
}

/** Training has the neck and dome. A test pair spans the sac's largest diameter, so its sphere is the hit rule. */
async function* render(trees) {
  for (const { name, split, sacs, readMask } of trees) {
    const scan = renderArteries(await readMask(), createRandom(Number(seed), crc32(name)));
    yield { name, patient: name, scan, pairs: split === 'train' ? sacs : sacs.map(pairOf) };
    console.error(`${split} ${name}`);
  }
}

const trees = await listTrees(masks);
for (const split of ['train', 'test'])
  await writeCohort(join(out, split), render(trees.filter((tree) => tree.split === split)));
