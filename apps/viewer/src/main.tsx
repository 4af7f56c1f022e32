import { render } from 'preact';
import { isServed, watchServer } from './cases/connection.js';
import { filesOfDrop } from './cases/picked-files.js';
import { fetchFolder } from './cases/served.js';
import { attempt } from './state/alert.js';
import { cases, current } from './state/cases.js';
import { unsavedResults } from './state/kept-results.js';
import { openFiles, openFolder } from './state/open.js';
import { progress } from './state/run.js';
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
// A draft is in this browser alone, where no command reads it, and a model's result is in this page alone.
addEventListener('beforeunload', (event) => {
  const hasResult = progress.value ?? unsavedResults.value.length > 0;
  if (hasResult || cases.value.some(({ unsaved }) => unsaved.value)) event.preventDefault();
});

render(<App />, document.body);
attempt(async () => {
  if (!isServed()) return keepOffline();
  void watchServer();
  const folder = await fetchFolder();
  if (folder) await openFolder(folder);
});
