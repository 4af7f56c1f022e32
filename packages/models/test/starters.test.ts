import { readFileSync, statSync } from 'node:fs';
import { readCard, trainingScansOf } from '@tomokit/model-file';
import { describe, expect, it } from 'vitest';
import { starters } from '../src/index.js';
import { loadModel } from '../src/node.js';

const read = (name) => readFileSync(new URL(`../${name}`, import.meta.url), 'utf8');
const filled = expect.stringMatching(/\w/);

describe.each([
  ['aneurysm-starter', 5e6, ['aneurysm']],
  ['organs-starter', 6e6, ['liver', 'kidneys', 'spleen', 'pancreas']],
])('%s', (name, mostBytes, labels) => {
  it('is small, and is for its task', async () => {
    expect(statSync(starters[name].url).size).toBeLessThan(mostBytes);
    const { metadata } = await loadModel(name);
    expect(metadata).toMatchObject({ task: starters[name].task, labels: ['background', ...labels] });
  });

  it('is trained, and lists its scans by hash', async () => {
    const model = await loadModel(name);
    const { trainedSteps, steps } = model.metadata.card;
    expect(trainedSteps ?? steps).toBeGreaterThan(0);
    expect(trainingScansOf(model)?.length).toBeGreaterThan(0);
  });

  it('has a complete card, whose credits are in the notice', async () => {
    const card = readCard((await loadModel(name)).metadata.card);
    expect(card).toEqual({
      name,
      description: filled,
      intendedUse: expect.stringMatching(/research.*not validated on patients/i),
      licence: 'CC BY-SA 4.0',
      data: expect.arrayContaining([expect.anything()]),
      results: expect.arrayContaining([{ test: filled, result: expect.stringMatching(/\d/) }]),
    });
    const notice = read('NOTICE')
      .split('\nweights/')
      .find((part) => part.startsWith(name));
    for (const source of card.data) {
      expect(source).toEqual({ name: filled, use: filled, credit: filled, terms: filled });
      for (const text of [source.name, source.credit, source.terms]) expect(notice).toContain(text);
    }
  });

  it('names no path, file or case', async () => {
    const text = JSON.stringify((await loadModel(name)).metadata);
    expect(text).not.toMatch(/["\s(](\/\w+\/|[A-Z]:\\|\.\.?\/|~\/)|\.(nii|nrrd|csv|safetensors)\b/);
    // As the public data sets name their cases.
    expect(text).not.toMatch(/\b(s\d{4}|HCC_\d+|KiTS-\d+|amos_\d+|AN\d+|tof_head|vtrails_ica)(\b|_)/);
  });
});

it('ships the weights with their own licence and notice', () => {
  const { license, files } = JSON.parse(read('package.json'));
  expect(license).toBe('(Apache-2.0 AND CC-BY-SA-4.0)');
  expect(files).toEqual(expect.arrayContaining(['weights', 'NOTICE']));
});

it.each(['organ-starter', 'constructor'])('lists the names when asked for %s', (name) =>
  expect(loadModel(name)).rejects.toThrow('choose from aneurysm-starter, organs-starter, sconet-abdomenct1k'),
);
