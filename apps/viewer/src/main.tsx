import { render } from 'preact';
import { filesOfDrop } from './cases/picked-files.js';
import { fetchFolder } from './cases/served.js';
import { attempt } from './state/alert.js';
import { cases, current } from './state/cases.js';
import { openFiles, openFolder } from './state/open.js';
import { onKey, onPoint } from './state/shortcuts.js';
import { App } from './ui/app.js';

/** On a static host, a service worker keeps the site for offline use and adds the headers that threads need. */
async function keepOffline(): Promise<void> {
  // Absent on plain http, and refused in some private windows. The page works without it.
  await navigator.serviceWorker?.register('service-worker.js').catch(() => {});
  navigator.serviceWorker?.addEventListener('controllerchange', () => {
    if (!crossOriginIsolated && !current.value) location.reload();
  });
}

addEventListener('keydown', onKey);
addEventListener('pointerdown', onPoint);
addEventListener('dragover', (event) => event.preventDefault());
addEventListener('drop', (event) => {
  event.preventDefault();
  attempt(async () => openFiles(await filesOfDrop(event.dataTransfer!)));
});
// A draft is in this browser alone, and no command reads it.
addEventListener('beforeunload', (event) => {
  if (cases.value.some(({ unsaved }) => unsaved.value)) event.preventDefault();
});

render(<App />, document.body);
attempt(async () => {
  const folder = await fetchFolder();
  if (folder) await openFolder(folder);
  if (folder === undefined) await keepOffline();
});
