import { type TaskOptions, TomokitError } from '@tomokit/volume';

/** The options of `fetchModel`. */
export interface FetchOptions extends TaskOptions {
  /** A URL to download from instead. For TotalSegmentator, it may also be a folder of its zips. */
  readonly mirror?: string;
  /** A local copy of the published file, or a folder of TotalSegmentator's zips. Nothing is downloaded. */
  readonly file?: string;
  /** How long a download may receive nothing before it fails. Default 30. */
  readonly timeoutSeconds?: number;
}

interface DownloadOptions extends TaskOptions {
  readonly mostBytes: number;
  /** The longest wait for an answer, and for each further piece of it. */
  readonly timeoutSeconds: number;
}

/** `fetch` only says that it failed. What happened is at the end of the chain of causes. */
function reasonOf(error: unknown): string {
  const { cause, message, code } = error as NodeJS.ErrnoException;
  if (cause instanceof Error) return reasonOf(cause);
  return code === 'ERR_INVALID_URL'
    ? 'HTTPS_PROXY or HTTP_PROXY is not a URL, such as http://proxy.example:3128'
    : message || String(code);
}

/** Receives a response's body. */
export interface Sink {
  /** To send with the request. */
  readonly headers?: Record<string, string>;
  /** Called with the response's status. Gives how many bytes an earlier attempt already stored. */
  begin?(status: number, header: (name: string) => string | null): number | Promise<number>;
  write(piece: Uint8Array): unknown;
}

export function parseMirror(text: string): URL {
  const url = URL.parse(text);
  if (url && /^https?:$/.test(url.protocol) && !url.username && !url.password) return url;
  throw new TomokitError('bad-argument', 'a mirror is an http or https URL, with no user name or password');
}

/** What to do about a download of `name` that failed. `url` is the published one. */
export function downloadFailure(name: string, from: URL, url: string, cause: unknown): TomokitError {
  const lines = [
    `cannot fetch ${name} from ${from.host}: ${(cause as Error).message}`,
    'Behind a proxy, set HTTPS_PROXY; if it inspects TLS, set NODE_EXTRA_CA_CERTS to its certificate too.',
    'Offline, download this on another machine:',
    `  ${url}`,
    `then copy it here, and run: tomokit model fetch ${name} --file ${url.split('/').at(-1)}`,
  ];
  return new TomokitError('bad-input', lines.join('\n  '), { cause });
}

/** Gets the body at `url`, through the proxy that the environment names. A failure's message gives only its reason. */
export async function download(url: URL, sink: Sink, options: DownloadOptions): Promise<void> {
  const { mostBytes, timeoutSeconds, signal, onProgress } = options;
  // Imported only when needed, since importing undici sets the process's global dispatcher.
  const { EnvHttpProxyAgent, fetch } = await import('undici');
  const stop = new AbortController();
  const silence = new Error(`nothing came for ${timeoutSeconds} s`);
  const timer = setTimeout(() => stop.abort(silence), 1000 * timeoutSeconds);
  const tooLarge = new Error(`it is past the limit of ${mostBytes / 2 ** 20} MiB`);
  let dispatcher;
  try {
    // Proxies commonly allow tunnels for HTTPS only.
    dispatcher = new EnvHttpProxyAgent({ proxyTunnel: false, headersTimeout: 0, bodyTimeout: 0 });
    const either = signal ? AbortSignal.any([signal, stop.signal]) : stop.signal;
    const { ok, status, headers, body } = await fetch(url, {
      dispatcher,
      signal: either,
      headers: sink.headers,
    });
    let done = (await sink.begin?.(status, (name) => headers.get(name))) ?? 0;
    if (!ok) throw new Error(`the answer was HTTP status ${status}`);
    const total = done + Number(headers.get('content-length'));
    if (total > mostBytes) throw tooLarge;
    for await (const piece of (body ?? []) as AsyncIterable<Uint8Array>) {
      timer.refresh();
      if ((done += piece.length) > mostBytes) throw tooLarge;
      await sink.write(piece);
      onProgress?.({ stage: 'bytes', done, total: Math.max(done, total) });
    }
  } catch (error) {
    // Without its cause, which may hold a proxy's password.
    // eslint-disable-next-line preserve-caught-error
    throw new Error(reasonOf(error));
  } finally {
    clearTimeout(timer);
    await dispatcher?.destroy();
  }
}
