import type { TaskOptions } from '@tomokit/volume';

export interface DownloadOptions extends TaskOptions {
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

/** The body at `url`, through the proxy that the environment names. A failure's message gives only its reason. */
export async function download(url: URL, options: DownloadOptions): Promise<Uint8Array> {
  const { mostBytes, timeoutSeconds, signal, onProgress } = options;
  // Importing undici sets the process's dispatcher.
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
    const { ok, status, headers, body } = await fetch(url, { dispatcher, signal: either });
    if (!ok) throw new Error(`the answer was HTTP status ${status}`);
    const total = Number(headers.get('content-length'));
    if (total > mostBytes) throw tooLarge;
    const pieces: Uint8Array[] = [];
    let done = 0;
    for await (const piece of (body ?? []) as AsyncIterable<Uint8Array>) {
      timer.refresh();
      if ((done += piece.length) > mostBytes) throw tooLarge;
      pieces.push(piece);
      onProgress?.({ stage: 'bytes', done, total: Math.max(done, total) });
    }
    return Buffer.concat(pieces);
  } catch (error) {
    // Without its cause, which may hold a proxy's password.
    // eslint-disable-next-line preserve-caught-error
    throw new Error(reasonOf(error));
  } finally {
    clearTimeout(timer);
    await dispatcher?.destroy();
  }
}
