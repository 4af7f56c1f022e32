import { execFile } from 'node:child_process';
import { readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { aneurysmPresets, initAneurysmModel } from '@tomokit/aneurysm-detection';
import { encodeModel, joinModels } from '@tomokit/model-file';
import { loadModel } from '@tomokit/models/node';
import { initOrganModel, organPresets } from '@tomokit/organ-segmentation';
import { largestDifference } from '@tomokit/testing';
import { likeTrained } from '@tomokit/testing/onnx';
import { countConfusion, dice } from '@tomokit/metrics-kappa';
import { createAbdomenPhantom } from '@tomokit/phantoms';
import { createRandom, labelMapOn, toLabelMap, valueRange } from '@tomokit/volume';
import { readVolume, writeVolume } from '@tomokit/volume-io/node';
import { beforeEach, expect, it } from 'vitest';
import { tomokit } from './run-tomokit.js';
import { smallData } from './small-data.js';

const python = process.env.TOMOKIT_PYTHON;
const root = resolve(import.meta.dirname, '../../..');
const sections = readFileSync(join(root, 'examples/python.md'), 'utf8').split(/^## /m);

beforeEach(({ skip }) =>
  skip(
    !python,
    'Set TOMOKIT_PYTHON to a Python with torch, onnx, onnxruntime, safetensors, scipy and nibabel.',
  ),
);

const codeUnder = (language, ...headings) =>
  headings
    .map((heading) => sections.find((section) => section.startsWith(heading)))
    .flatMap((section) => [...section.matchAll(new RegExp(`\`\`\`${language}\n(.*?)\`\`\``, 'gs'))])
    .map(([, code]) => code)
    .join('\n');

const runPython = (cwd, code) => promisify(execFile)(python, ['-c', code], { cwd });

/** Writes NAME.safetensors, with weights like trained ones, and NAME.onnx. */
async function exportAs(path, { metadata, weights }, members = 1) {
  const each = Array.from({ length: members }, (_, i) => ({ metadata, weights: likeTrained(weights, i) }));
  const model = joinModels(each);
  writeFileSync(`${path}.safetensors`, encodeModel(model));
  expect((await tomokit('model', 'export', `${path}.safetensors`, '--onnx', `${path}.onnx`)).status).toBe(0);
  return model;
}

function smallAneurysmModel(name, network = {}, keptVoxels = 26) {
  const preset = structuredClone(aneurysmPresets[name]);
  Object.assign(preset.network, network);
  Object.assign(preset.processing, {
    skullStrip: 'none',
    tileVoxels: 2 * preset.processing.marginVoxels + keptVoxels,
  });
  return initAneurysmModel({ preset });
}

it.each([
  ['large', 26, {}, 1],
  ['large', 27, {}, 2],
  ['default', 26, {}, 1],
  ['paper', 26, { baseWidth: 2 }, 2],
])(
  "the page's code gives detect's probabilities for %s, keeping %i",
  async (preset, kept, network, members) => {
    const { at, head } = await smallData();
    await exportAs(at('aneurysm'), smallAneurysmModel(preset, network, kept), members);
    await writeVolume(at('stripped.nii.gz'), head);
    await writeVolume(at('mask.nii.gz'), labelMapOn(head, new Uint8Array(head.data.length).fill(1)));
    const options = [
      '--model',
      at('aneurysm.safetensors'),
      '--out',
      at('ours'),
      '--all-tiles',
      '--threads',
      1,
    ];
    expect((await tomokit('detect', at('head.nii.gz'), ...options)).status).toBe(0);
    const ours = await readVolume(at('ours', 'head', 'probability.nii.gz'));
    const [low, high] = valueRange(ours.data);
    expect(high - low).toBeGreaterThan(0.02);
    for (const heading of ['Aneurysms in onnxruntime', 'Aneurysms in PyTorch']) {
      await runPython(at(), codeUnder('python', heading, 'A whole angiogram'));
      const theirs = await readVolume(at('probability.nii.gz'));
      expect(largestDifference(theirs.data, ours.data), heading).toBeLessThan(1e-4);
    }
  },
);

it("the page's code takes the second look that detect does", async () => {
  const { at, head } = await smallData();
  await writeVolume(at('stripped.nii.gz'), head);
  await writeVolume(at('mask.nii.gz'), labelMapOn(head, new Uint8Array(head.data.length).fill(1)));
  const { metadata, weights } = await loadModel('aneurysm-starter');
  const ours = [];
  for (const secondLooks of [0, 8]) {
    const preprocessing = { ...metadata.preprocessing, skullStrip: 'none', secondLooks };
    const [model, out] = [at('aneurysm.safetensors'), at(`${secondLooks}`)];
    writeFileSync(model, encodeModel({ metadata: { ...metadata, preprocessing }, weights }));
    await tomokit('detect', at('head.nii.gz'), '--model', model, '--out', out, '--all-tiles', '--threads', 1);
    ours.push((await readVolume(join(out, 'head', 'probability.nii.gz'))).data);
  }
  expect(largestDifference(ours[0], ours[1])).toBeGreaterThan(0.02);
  await tomokit('model', 'export', at('aneurysm.safetensors'), '--onnx', at('aneurysm.onnx'));
  await runPython(at(), codeUnder('python', 'Aneurysms in onnxruntime', 'A whole angiogram'));
  expect(largestDifference((await readVolume(at('probability.nii.gz'))).data, ours[1])).toBeLessThan(1e-3);
});

it("the page's code gives segment's labels", async () => {
  const { at, body } = await smallData();
  const { tiny } = organPresets;
  const preset = { ...tiny, preprocessing: { ...tiny.preprocessing, unitMm: 60, points: 2000 } };
  await exportAs(at('organs'), initOrganModel({ preset }));
  await writeVolume(at('ct.nii.gz'), body);
  const options = ['--model', at('organs.safetensors'), '--out', at('ours'), '--dense', '--threads', 1];
  expect((await tomokit('segment', at('ct.nii.gz'), ...options)).status).toBe(0);
  symlinkSync(join(root, 'node_modules'), at('node_modules'), 'junction');
  writeFileSync(at('points.mjs'), codeUnder('js', 'SCONet in onnxruntime'));
  await promisify(execFile)(process.execPath, ['points.mjs'], { cwd: at() });
  await runPython(at(), codeUnder('python', 'SCONet in onnxruntime'));
  const [ours, theirs] = await Promise.all(
    [at('ours', 'ct', 'labels.nii.gz'), at('labels.nii.gz')].map((path) => readVolume(path)),
  );
  expect(new Set(ours.data).size).toBeGreaterThan(1);
  // Two logits may tie to within rounding.
  expect([...ours.data].filter((label, i) => label !== theirs.data[i]).length).toBeLessThanOrEqual(2);
});

it("the page's code all but gives segment's labels with the organ starter", async () => {
  const { at } = await smallData();
  await writeVolume(
    at('ct.nii.gz'),
    createAbdomenPhantom(createRandom(1), { spacingMm: [2.5, 2.5, 4] }).scan,
  );
  await tomokit('model', 'export', 'organs-starter', '--onnx', at('organs.onnx'));
  await tomokit('segment', at('ct.nii.gz'), '--model', 'organs-starter', '--out', at('ours'), '--threads', 1);
  await runPython(at(), codeUnder('python', 'The organ starter in onnxruntime'));
  const [ours, theirs] = await Promise.all(
    [at('ours', 'ct', 'labels.nii.gz'), at('labels.nii.gz')].map(async (path) =>
      toLabelMap(await readVolume(path)),
    ),
  );
  for (const label of [1, 2]) expect(dice(countConfusion(ours, theirs), label)).toBeGreaterThan(0.97);
});

it("onnx's checker accepts each network, and its metadata is the model's", async () => {
  const { at } = await smallData();
  const organs = ['default', 'tiny', 'unet-2d-tiny', 'unet-3d-tiny', 'impulse-tiny'].map((preset) =>
    initOrganModel({ preset }),
  );
  const models = [smallAneurysmModel('large'), smallAneurysmModel('paper', { baseWidth: 2 }), ...organs];
  const expected = [];
  for (const [i, model] of models.entries()) expected.push((await exportAs(at(`${i}`), model, 2)).metadata);
  const { stdout } = await runPython(
    at(),
    `import json, onnx
for i in range(${models.length}):
    model = onnx.load(f"{i}.onnx")
    onnx.checker.check_model(model, full_check=True)
    print(json.dumps({p.key: p.value if p.key == "task" else json.loads(p.value) for p in model.metadata_props}))`,
  );
  const ports = expect.arrayContaining([expect.objectContaining({ description: expect.any(String) })]);
  expect(
    stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line)),
  ).toEqual(
    expected.map((metadata) => ({ ...metadata, tomokit_onnx_format: 1, inputs: ports, outputs: ports })),
  );
});
