import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync, readdirSync, truncateSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { organPresets } from '@tomokit/organ-segmentation';
import { dataPath, describeWithData, scratchFolder } from '@tomokit/testing';
import { afterEach, beforeEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import { publishedModels } from '../src/index.js';
import { fetchModel, listModels, loadModel } from '../src/node.js';

const name = 'sconet-abdomenct1k';
const published = publishedModels[name];
const real = { ...published };
let cache, origin, answer;

/** A server on loopback, which is also a proxy that refuses to tunnel. */
async function serve(respond) {
  const asked = [];
  const server = createServer((request, response) => (asked.push(request.url), respond(response, request)));
  server.on('connect', (request, socket) => {
    asked.push(`CONNECT ${request.url}`);
    socket.end('HTTP/1.1 403 Forbidden\r\n\r\n');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const close = () => new Promise((done) => server.close(done).closeAllConnections());
  onTestFinished(close);
  return { url: `http://127.0.0.1:${server.address().port}`, asked, close };
}

beforeEach(async () => {
  vi.stubEnv('TOMOKIT_CACHE', (cache = scratchFolder()));
  for (const variable of ['http_proxy', 'https_proxy', 'no_proxy'])
    for (const spelled of [variable, variable.toUpperCase()]) vi.stubEnv(spelled, undefined);
  answer = (response) => response.end('hello\n');
  origin = await serve((...given) => answer(...given));
  Object.assign(published, real, { url: `${origin.url}/model_best.pt` });
});
afterEach(() => vi.unstubAllEnvs());

async function failure(options) {
  const error = await fetchModel(name, options).catch((error) => error);
  expect(error.name).toBe('TomokitError');
  expect(readdirSync(cache)).toEqual([]);
  return error.message;
}

it('stays offline until asked, and says how to fetch', async () => {
  await expect(loadModel(name)).rejects.toThrow(`tomokit model fetch ${name}`);
  expect(listModels()).toContainEqual(expect.objectContaining({ name, status: 'not fetched' }));
  await expect(fetchModel('organs-starter')).rejects.toThrow('needs no fetching');
  expect(origin.asked).toEqual([]);
});

it('hashes as git does, and refuses other bytes from a server or a file', async () => {
  // From `echo hello | git hash-object --stdin`.
  const mismatch = `ce013625030ba8dba906f756967f9e9ca394464a, not ${real.gitBlob}`;
  expect(await failure()).toContain(mismatch);
  const file = join(scratchFolder(), 'copy.pt');
  writeFileSync(file, 'hello\n');
  expect(await failure({ file })).toMatch(new RegExp(`copy.pt: .*${mismatch}`));
  truncateSync(file, 2 ** 27 + 1);
  expect(await failure({ file })).toContain('at most 128 MiB');
});

it('says what to do offline', async () => {
  await origin.close();
  const message = await failure();
  for (const part of ['ECONNREFUSED', published.url, `tomokit model fetch ${name} --file`])
    expect(message).toContain(part);
});

function flood(response) {
  const piece = new Uint8Array(2 ** 22);
  response.on('drain', () => response.write(piece)).write(piece);
}

it.each([
  ['is missing', (response) => response.writeHead(404).end(), 'HTTP status 404'],
  ['is too large', (response) => response.writeHead(200, { 'content-length': 1e9 }).write('a'), '128 MiB'],
  ['never ends', flood, '128 MiB'],
  ['breaks off', (response) => response.write('a', () => response.destroy()), 'cannot fetch'],
  ['never starts', () => {}, 'nothing came for 0.2 s', 0.2],
  ['stalls', (response) => response.write('a'), 'nothing came for 0.2 s', 0.2],
])('keeps nothing of a download that %s', async (_, respond, reason, timeoutSeconds = 30) => {
  answer = respond;
  expect(await failure({ timeoutSeconds })).toContain(reason);
});

it('can be cancelled', async () => {
  answer = (response) => response.write('a');
  const stop = new AbortController();
  const fetching = fetchModel(name, { signal: stop.signal, onProgress: () => stop.abort() });
  await expect(fetching).rejects.toMatchObject({ name: 'AbortError' });
});

it('takes only a plain web address as a mirror', async () => {
  for (const mirror of ['model_best.pt', 'file:///model_best.pt', origin.url.replace('//', '//me:secret@')])
    expect(await failure({ mirror })).toMatch(/^a mirror is an http or https URL[^@]*$/);
});

describe('a proxy', () => {
  it('is used, but not for a host in NO_PROXY', async () => {
    const proxy = await serve((response) => response.writeHead(502).end());
    vi.stubEnv('HTTP_PROXY', proxy.url);
    expect(await failure()).toContain('502');
    expect([proxy.asked, origin.asked]).toEqual([[published.url], []]);
    vi.stubEnv('NO_PROXY', '127.0.0.1');
    await failure();
    expect([proxy.asked.length, origin.asked]).toEqual([1, ['/model_best.pt']]);
  });

  it('is asked for a tunnel to an https address, and its password is not shown', async () => {
    const proxy = await serve();
    vi.stubEnv('https_proxy', proxy.url.replace('//', '//me:secret@'));
    const message = await failure({ mirror: origin.url.replace('http', 'https') });
    expect(proxy.asked).toEqual([`CONNECT ${new URL(origin.url).host}`]);
    expect(message).toContain('403');
    expect(message).not.toContain('secret');
  });

  it('that is no URL is named as the cause', async () => {
    vi.stubEnv('HTTP_PROXY', '127.0.0.1:3128');
    expect(await failure()).toContain('HTTP_PROXY is not a URL');
  });
});

describeWithData("a checkpoint of the authors' code", () => {
  const file = dataPath('golden/sconet/model_best.pt');
  beforeEach(() => {
    const bytes = readFileSync(file);
    published.gitBlob = createHash('sha1').update(`blob ${bytes.length}\0`).update(bytes).digest('hex');
    answer = (response) => response.end(bytes);
  });

  it('is imported with its card, and downloaded again only if the cached file is damaged', async () => {
    const path = join(cache, 'models', `${name}.safetensors`);
    expect(await fetchModel(name)).toEqual({ path, cached: false });
    expect((await loadModel(name)).metadata).toMatchObject({
      architecture: { gridSize: 32 },
      preprocessing: organPresets.paper.preprocessing,
      card: { name, licence: expect.stringContaining('MIT'), data: [{ use: '806 scans for training' }] },
    });
    expect(await fetchModel(name)).toEqual({ path, cached: true });
    expect(origin.asked).toHaveLength(1);
    truncateSync(path, 10_000);
    expect(await fetchModel(name)).toEqual({ path, cached: false });
  });

  it('is taken from a file, or from a mirror that redirects', async () => {
    expect(await fetchModel(name, { file })).toMatchObject({ cached: false });
    expect(origin.asked).toEqual([]);
    vi.stubEnv('TOMOKIT_CACHE', scratchFolder());
    const mirror = await serve((response) => response.writeHead(302, { location: `${origin.url}/b` }).end());
    await fetchModel(name, { mirror: `${mirror.url}/a` });
    expect([mirror.asked, origin.asked]).toEqual([['/a'], ['/b']]);
  });
});
