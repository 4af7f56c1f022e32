import { createHash, randomBytes, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { open, stat } from 'node:fs/promises';
import { type IncomingMessage, type ServerResponse, createServer } from 'node:http';
import { createRequire } from 'node:module';
import type { AddressInfo } from 'node:net';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { json as readJson } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { describeFailure } from '@tomokit/runs/node/internal';
import type { Saving } from '@tomokit/viewer/api';
import { TomokitError, isTomokitError } from '@tomokit/volume';
import { lookup } from 'mrmime';
import { type Confined, confine } from './confined.js';
import type { ViewedFolder } from './folder.js';
import { Refusal } from './refusal.js';

const mostSavedBytes = 2 ** 24;

const policy = [
  "default-src 'self'",
  "script-src 'self' 'wasm-unsafe-eval'",
  "worker-src 'self' blob:",
  "connect-src 'self' blob: data:",
  "img-src 'self' blob: data:",
  "style-src 'self' 'unsafe-inline'",
  ...['object-src', 'base-uri', 'form-action', 'frame-ancestors'].map((directive) => `${directive} 'none'`),
];

const everyAnswer = {
  'Content-Security-Policy': policy.join('; '),
  'Cross-Origin-Opener-Policy': 'same-origin',
  'Cross-Origin-Embedder-Policy': 'require-corp',
  'Cross-Origin-Resource-Policy': 'same-origin',
  'X-Content-Type-Options': 'nosniff',
  'Referrer-Policy': 'no-referrer',
  // Scans stay out of the browser's cache on disk.
  'Cache-Control': 'no-store',
};

/** A folder's files are never taken for a page or a script, whatever their names. */
const plainBytes = 'application/octet-stream';

/**
 * Checks Host, Origin and the token, and returns the rest of the path. The Host check stops DNS rebinding.
 * Any port is allowed, since a tunnel may change it.
 */
function pathAfterToken(
  { headers: { host = '', origin }, url = '' }: IncomingMessage,
  token: string,
): string {
  if (
    !/^(127\.0\.0\.1|localhost)(:\d+)?$/.test(host) ||
    (origin !== undefined && origin !== `http://${host}`)
  )
    throw new Refusal(403, 'only the page of tomokit view may ask');
  const [path] = url.split('?');
  const [given, wanted] = [path.slice(0, token.length + 2), `/${token}/`].map((part) => Buffer.from(part));
  if (given.length !== wanted.length || !timingSafeEqual(given, wanted))
    throw new Refusal(403, 'open the whole address that tomokit view printed');
  try {
    return decodeURIComponent(path.slice(wanted.length));
  } catch {
    throw new Refusal(400, 'this address is damaged');
  }
}

async function sendFile(
  response: ServerResponse,
  from: Confined,
  name: string,
  type = plainBytes,
): Promise<void> {
  const file = await from.fileOf(name);
  const found = file && (await stat(file).catch(() => undefined));
  if (!found || !found.isFile()) throw new Refusal(404, 'there is no such file in the folder');
  const handle = await open(file).catch(() => {
    throw new Refusal(403, 'this file cannot be read');
  });
  response.writeHead(200, { 'Content-Type': type, 'Content-Length': found.size });
  await pipeline(handle.createReadStream(), response);
}

function sendJson(response: ServerResponse, value: unknown): void {
  response.writeHead(200, { 'Content-Type': 'application/json' }).end(JSON.stringify(value));
}

async function readSaving(request: IncomingMessage): Promise<Saving> {
  const length = request.headers['content-length'];
  if (length === undefined) throw new Refusal(411, 'send Content-Length');
  if (Number(length) > mostSavedBytes) throw new Refusal(413, 'this is past the limit of 16 MiB');
  const saving = await readJson(request).catch(() => undefined);
  if (saving instanceof Object) return saving as Saving;
  throw new Refusal(400, 'send the files as JSON');
}

function refuse(response: ServerResponse, error: unknown): void {
  if (response.headersSent) return void response.destroy();
  const isOfInput = isTomokitError(error) && error.code !== 'file-system';
  const { status, message } =
    error instanceof Refusal ? error : { status: isOfInput ? 422 : 500, message: describeFailure(error) };
  response.writeHead(status, { 'Content-Type': 'text/plain; charset=utf-8' }).end(message);
}

/**
 * The default port for a folder, from 20000 to 29999, below the ephemeral range. It is always the same for
 * one user and folder, since the browser keeps unsaved work by port.
 */
export function usualPort(root = ''): number {
  return 20000 + (createHash('sha256').update(`${homedir()}\n${root}`).digest().readUInt32BE() % 10000);
}

const builtPage = () =>
  join(dirname(createRequire(import.meta.url).resolve('@tomokit/viewer/package.json')), 'dist');

interface Server {
  readonly url: string;
  /** A one-time link to `url` for the browser's command line, which the computer's other users can read. */
  readonly invitation: string;
  readonly close: () => Promise<void>;
}

/**
 * Serves the viewer and a folder's files on 127.0.0.1 only. `site` is a folder to serve in place of the built
 * viewer. It logs nothing, since paths may name patients.
 */
export async function serveViewer(options: {
  site?: string;
  folder?: ViewedFolder;
  port?: number;
}): Promise<Server> {
  const { folder, port = 0 } = options;
  const site = await confine(options.site ?? builtPage());
  const [token, ticket] = [1, 2].map(() => randomBytes(24).toString('hex'));
  const tickets = new Set([`/${ticket}`]);

  async function answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    for (const [name, value] of Object.entries(everyAnswer)) response.setHeader(name, value);
    if (tickets.delete(request.url!)) return void response.writeHead(303, { Location: `/${token}/` }).end();
    const path = pathAfterToken(request, token) || 'index.html';
    const [, route, name] = /^(files|api\/(?:cases|results|references))\/(.*)$/s.exec(path) ?? [];
    const methods = ['GET', 'HEAD', ...(route === 'api/cases' ? ['PUT'] : [])];
    if (!methods.includes(request.method!)) throw new Refusal(405, `use ${methods.join(' or ')}`);
    if (path === 'api/alive') return void response.writeHead(204).end();
    if (path === 'api/folder') return sendJson(response, (await folder?.list()) ?? null);
    if (!route) return sendFile(response, site, path, lookup(path));
    if (!folder) throw new Refusal(404, 'tomokit view was given no folder');
    if (route === 'files') return sendFile(response, folder.within, name);
    if (request.method === 'PUT')
      return sendJson(response, await folder.save(name, await readSaving(request)));
    if (route === 'api/cases') return sendJson(response, await folder.details(name));
    if (route === 'api/results') return sendJson(response, await folder.results(name));
    const reference = await folder.reference(name);
    response.writeHead(200, { 'Content-Type': plainBytes }).end(reference);
  }

  const server = createServer((request, response) => {
    answer(request, response).catch((error: unknown) => refuse(response, error));
  });
  await once(server.listen(port, '127.0.0.1'), 'listening').catch((cause: NodeJS.ErrnoException) => {
    const fault = cause.code === 'EADDRINUSE' ? 'is in use' : 'cannot be opened';
    throw new TomokitError('bad-argument', `port ${port} ${fault}: choose another --port`, { cause });
  });
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    url: `${origin}/${token}/`,
    invitation: `${origin}/${ticket}`,
    async close() {
      const closed = once(server.close(), 'close');
      server.closeAllConnections();
      await closed;
    },
  };
}
