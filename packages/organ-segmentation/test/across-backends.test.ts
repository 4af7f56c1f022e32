import { useBackend } from '@tomokit/backends';
import { Sconet, parseSconetConfig } from '@tomokit/sconet';
import { relativeError } from '@tomokit/testing';
import { testBackendPairs } from '@tomokit/testing/backends';
import { createRandom } from '@tomokit/volume';
import { describe, expect, it } from 'vitest';
import { createSegmenter, trainOrganModel } from '../src/index.js';
import { ballPreset, caseOf, drawBalls } from './scans.js';

const labelled = drawBalls({ size: [18, 15, 17], spacing: [4, 4, 4.5] });
const preset = ballPreset({
  architecture: { width: 4 },
  preprocessing: { points: 256 },
  training: { pointPool: 512, queries: 256 },
});
const use = (name) => useBackend(name, { threads: 1 });
const random = createRandom(1);
const noise = (length) => Float32Array.from({ length }, () => random() - 0.5);

describe.each(testBackendPairs)('from %s to %s', (first, second) => {
  it('a trained model gives the same logits and labels, also with its stages on different backends', async () => {
    await use(first);
    const model = await trainOrganModel([caseOf(labelled)], { preset, steps: 2 });
    const config = parseSconetConfig(model.metadata.architecture);
    const cloud = { positions: noise(3 * 300), descriptors: noise(config.descriptorSize * 300) };
    const queries = noise(3 * 200);
    const network = new Sconet(config, model.weights);
    const latent = network.encode(cloud);
    const logits = await network.predict(latent, queries);
    const segmenter = createSegmenter(model);
    const { labels } = await segmenter.segment(labelled.scan);

    await use(second);
    for (const encoded of [latent, network.encode(cloud)])
      expect(relativeError(await network.predict(encoded, queries), logits)).toBeLessThan(1e-4);
    const again = await segmenter.segment(labelled.scan);
    const changed = again.labels.data.filter((label, i) => label !== labels.data[i]);
    expect(changed.length / labels.data.length).toBeLessThan(0.01);
    latent.dispose();
    network.dispose();
    segmenter.dispose();
  });
});
