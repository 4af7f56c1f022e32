import { once } from 'node:events';
import { readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { totalSegmentatorTasks } from '@tomokit/nnunet/published';
import { dataPath, describeWithData, scratchFolder } from '@tomokit/testing';
import { zipSync } from 'fflate';
import { afterEach, beforeEach, expect, it, onTestFinished, vi } from 'vitest';
import { fetchModel, listModels, loadModel } from '../src/node.js';

const name = 'totalsegmentator-fast';
const [{ folder }] = totalSegmentatorTasks[name].parts;
const trainer = 'nnUNetTrainer_4000epochs_NoMirroring__nnUNetPlans__3d_fullres';
const paths = ['plans.json', 'dataset.json', 'fold_0/checkpoint_final.pth'].map(
  (file) => `${trainer}/${file}`,
);
const zipOf = (more = {}, root = folder) => {
  const files = paths.map((path) => [
    `${root}/${path}`,
    readFileSync(dataPath('golden/nnunet/models/Dataset904_Organs6mm', path)),
  ]);
  return zipSync({ ...Object.fromEntries(files), ...more }, { level: 0 });
};
let cache;

/** A mirror on loopback that honours ranges, and breaks off its first answer half way. */
async function serve(published) {
  const asked = [];
  const server = createServer(({ url, headers }, response) => {
    const { bytes, etag } = published;
    const from = headers['if-range'] === etag ? Number(/\d+/.exec(headers.range)) : 0;
    const range = from > 0 && { 'content-range': `bytes ${from}-${bytes.length - 1}/${bytes.length}` };
    response.writeHead(range ? 206 : 200, { etag, 'content-length': bytes.length - from, ...range });
    if (asked.push({ url, from }) > 1) response.end(bytes.subarray(from));
    else response.write(bytes.subarray(0, bytes.length >> 1));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => new Promise((done) => server.close(done).closeAllConnections()));
  const mirror = `http://127.0.0.1:${server.address().port}/weights`;
  const onProgress = ({ done }) => done === published.bytes.length >> 1 && server.closeAllConnections();
  await expect(fetchModel(name, { mirror, onProgress })).rejects.toThrow(
    'the same command goes on from there',
  );
  return { mirror, asked };
}

beforeEach(() => {
  vi.stubEnv('TOMOKIT_CACHE', (cache = scratchFolder()));
  vi.stubEnv('TOTALSEG_HOME_DIR', scratchFolder());
  for (const variable of ['http_proxy', 'HTTP_PROXY', 'TOTALSEG_WEIGHTS_PATH'])
    vi.stubEnv(variable, undefined);
});
afterEach(() => vi.unstubAllEnvs());
const statusOf = () => listModels().find((model) => model.name === name).status;

describeWithData("TotalSegmentator's weights", () => {
  it('are resumed, unpacked without what is not needed, and then found', async () => {
    const bytes = zipOf({ [`${folder}/${trainer}/fold_0/training_log.txt`]: new Uint8Array(9) });
    const { mirror, asked } = await serve({ bytes, etag: '"1"' });
    await expect(loadModel(name)).rejects.toThrow(`tomokit model fetch ${name}`);
    const path = join(cache, 'models', folder);
    expect(await fetchModel(name, { mirror })).toEqual({ path, cached: false });
    expect(asked[1]).toEqual({ url: `/weights/${folder}.zip`, from: (bytes.length >> 1) - 1 });
    expect([readdirSync(join(cache, 'models')), readdirSync(join(path, trainer, 'fold_0'))]).toEqual([
      [folder],
      ['checkpoint_final.pth'],
    ]);
    expect((await loadModel(name)).metadata.card).toMatchObject({ name, licence: 'Apache-2.0' });
    expect([await fetchModel(name, { mirror }), statusOf(), asked.length]).toEqual([
      { path, cached: true },
      'fetched',
      2,
    ]);
  });

  it('start afresh if the file has changed, or has come damaged', async () => {
    const published = { bytes: zipOf(), etag: '"1"' };
    const { mirror, asked } = await serve(published);
    Object.assign(published, {
      bytes: published.bytes.with(99_999, published.bytes[99_999] ^ 1),
      etag: '"2"',
    });
    await expect(fetchModel(name, { mirror })).rejects.toThrow('damaged');
    published.bytes = zipOf();
    await fetchModel(name, { mirror });
    expect(asked.map(({ from }) => from)).toEqual([0, 0, 0]);
  });

  it.each([
    ['outside itself', () => zipOf({ [`../${trainer}/plans.json`]: new Uint8Array(1) })],
    ['holds Dataset298', () => zipOf({}, 'Dataset298_other')],
    ['no nnU-Net model', () => zipSync({ 'notes.txt': new Uint8Array(1) })],
    ['cut short', () => zipOf().subarray(0, 5000)],
  ])('leave nothing of an archive that is refused: %s', async (reason, make) => {
    const file = join(scratchFolder(), 'weights.zip');
    writeFileSync(file, make());
    await expect(fetchModel(name, { file })).rejects.toThrow(new RegExp(`weights.zip: .*${reason}`));
    expect([readdirSync(cache, { recursive: true }), statusOf()]).toEqual([['models'], 'not fetched']);
  });
});
