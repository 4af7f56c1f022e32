import { mkdtempSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { defineConfig } from 'vite';
import { libraryOf, licencesOf } from '../../tools/licences.js';

const read = (...parts) => readFileSync(join(...parts), 'utf8');
const here = import.meta.dirname;

/** Vite's own list of licences leaves out what only workers import. */
const bundled = new Set();
const noteLibraries = () => ({
  name: 'note-libraries',
  generateBundle(_, bundle) {
    for (const id of Object.values(bundle).flatMap(({ moduleIds = [] }) => moduleIds))
      bundled.add(libraryOf(id));
  },
});

const addSiteFiles = {
  name: 'add-site-files',
  enforce: 'post',
  generateBundle(_, bundle) {
    const add = (fileName, source) => this.emitFile({ type: 'asset', fileName, source });
    const folders = [here, join(here, '../../packages/models'), ...[...bundled].filter(Boolean).sort()];
    add('licences.txt', licencesOf(folders));
    const siteFiles = [...new Set(['./', 'licences.txt', ...Object.keys(bundle)])];
    add(
      'service-worker.js',
      `const siteFiles = ${JSON.stringify(siteFiles)};\n${read(here, 'src/service-worker.js')}`,
    );
  },
};

/** Vite cuts every path at a `#`, so such a checkout is built through a link. */
function throughLink() {
  const folder = mkdtempSync(join(tmpdir(), 'tomokit-'));
  symlinkSync(join(here, '../..'), join(folder, 'checkout'), 'junction');
  process.once('exit', () => rmSync(folder, { recursive: true }));
  return { root: join(folder, 'checkout/apps/viewer/src'), resolve: { preserveSymlinks: true } };
}

/** The DICOM codecs name Node's modules in a branch that no browser takes, and packages load on demand for Node's sake. */
const harmless = /externalized.*@cornerstonejs.codec-|INEFFECTIVE_DYNAMIC_IMPORT.*packages.models/;
const rolldownOptions = { onLog: (level, log, print) => harmless.test(log.message) || print(level, log) };

export default defineConfig({
  ...(here.includes('#') ? throughLink() : { root: 'src' }),
  base: './',
  logLevel: 'warn',
  plugins: [noteLibraries(), addSiteFiles],
  worker: { format: 'es', plugins: () => [noteLibraries()], rolldownOptions },
  build: {
    outDir: '../dist',
    emptyOutDir: true,
    reportCompressedSize: false,
    chunkSizeWarningLimit: 2000,
    rolldownOptions,
  },
});
