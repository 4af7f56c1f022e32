// Which of the browser's tabs are open. Each tab holds a Web Lock of its own until it closes.

/** A lock's name has the server's token in it, so the tabs of an earlier server count as closed. */
const lockOf = (tab: string): string => `tomokit ${new URL('.', location.href).pathname} ${tab}`;

/** A browser has no locks on a plain http host, where every other tab counts as closed. */
const tryToHold = (tab: string): Promise<boolean> =>
  new Promise((resolve, reject) => {
    if (!navigator.locks) return resolve(true);
    const hold = (lock: Lock | null) => (resolve(Boolean(lock)), lock && new Promise(() => {}));
    navigator.locks.request(lockOf(tab), { ifAvailable: true }, hold).catch(reject);
  });

/** A reload keeps the tab's name. A duplicated tab inherits it, finds its lock held, and takes a new one. */
async function nameTab(): Promise<string> {
  let tab = sessionStorage.getItem('tomokit-tab');
  while (!tab || !(await tryToHold(tab))) tab = crypto.getRandomValues(new Uint32Array(2)).join('-');
  sessionStorage.setItem('tomokit-tab', tab);
  return tab;
}

let naming: Promise<string> | undefined;

/** Rejects if the browser's storage is unavailable. */
export async function findTabs(): Promise<{ own: string; isOtherOpen: (tab: string) => boolean }> {
  const own = await (naming ??= nameTab());
  const { held = [] } = (await navigator.locks?.query()) ?? {};
  return { own, isOtherOpen: (tab) => tab !== own && held.some(({ name }) => name === lockOf(tab)) };
}
