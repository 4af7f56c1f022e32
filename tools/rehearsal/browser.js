import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build, createLogger, preview } from 'vite';

/** Bundles `code` into a page with Vite's defaults. Gives its warnings, which name any Node built-in. */
export async function bundle(project, code) {
  writeFileSync(join(project, 'page.js'), `${code}\ndocument.title = 'done';`);
  writeFileSync(
    join(project, 'index.html'),
    '<link rel="icon" href="data:," /><script type="module" src="page.js"></script>',
  );
  const warnings = [];
  const warn = (message) => warnings.push(message);
  await build({
    root: project,
    configFile: false,
    logLevel: 'warn',
    customLogger: { ...createLogger('error'), warn, warnOnce: warn },
    // tfjs alone is over the size at which Vite warns.
    build: { chunkSizeWarningLimit: 2000, reportCompressedSize: false },
  });
  return warnings;
}

/** Opens that page, and gives the lines that it logs. Rejects if it throws. */
export async function runBundle(project, browser) {
  const server = await preview({ root: project, configFile: false, preview: { host: '127.0.0.1', port: 0 } });
  const page = await browser.newPage();
  try {
    const lines = [];
    page.on('console', (message) => message.type() === 'log' && lines.push(message.text()));
    const crash = new Promise((_, reject) => page.on('pageerror', reject));
    const visit = async () => {
      await page.goto(server.resolvedUrls.local[0], { waitUntil: 'commit' });
      await page.waitForFunction('document.title === "done"', null, { timeout: 300_000 });
    };
    await Promise.race([crash, visit()]);
    return lines;
  } finally {
    await page.close();
    await server.close();
  }
}
