// Requests to `tomokit view`, and whether it answers.
import { signal } from '@preact/signals';

/** A message for the user, set while the server does not answer. */
export const serverFault = signal<string>();

const faults = {
  silent: 'tomokit view is not answering. If it was suspended, resume it; the page goes on once it answers.',
  stopped:
    'tomokit view has stopped, or cannot be reached. Start it again and open the address that it prints: unsaved marks return there.',
  replaced:
    'tomokit view was started anew, so this tab can no longer open or save. Open the address that it printed: unsaved marks return there.',
};

const [pauseMs, patienceMs] = [2000, 5000];

/** `tomokit view` puts its token in the address. Any other page is on a static host. */
export const isServed = (): boolean => /^\/[0-9a-f]{48}\//.test(location.pathname);

export async function watchServer(): Promise<never> {
  for (;;) {
    const timer = setTimeout(() => (serverFault.value = faults.silent), patienceMs);
    serverFault.value = await fetch('api/alive', { cache: 'no-store' }).then(
      ({ ok }) => (ok ? undefined : faults.replaced),
      () => faults.stopped,
    );
    clearTimeout(timer);
    await new Promise((resolve) => setTimeout(resolve, pauseMs));
  }
}

export const unreachable = (cause?: unknown): Error =>
  new Error(`${isServed() ? 'tomokit view' : 'the site'} does not answer: is it still running?`, { cause });

/** Wraps a fetch or a lazy import, so that a failure says that the server cannot be reached. */
export const fetched = <Part>(loading: Promise<Part>): Promise<Part> =>
  loading.catch((cause: unknown) => Promise.reject(unreachable(cause)));

/** The answer's content; undefined if its status is `expected`. Throws at any other failure. */
export function request(url: string): Promise<Blob>;
export function request(url: string, init: RequestInit, expected: number): Promise<Blob | undefined>;
export async function request(url: string, init?: RequestInit, expected?: number): Promise<Blob | undefined> {
  const response = await fetched(fetch(url, { cache: 'no-store', ...init }));
  if (response.status === expected) return undefined;
  const content = await fetched(response.blob());
  if (response.ok) return content;
  throw new Error(await content.text());
}
