// Joins the command's modules into far fewer files. Node takes as long to find and open a small one as to run it.
import { readFileSync } from 'node:fs';
import { join, relative, sep } from 'node:path';
import { build } from 'rolldown';
import { libraryOf, licencesOf } from '../../tools/licences.js';

const here = import.meta.dirname;
const { dependencies } = JSON.parse(readFileSync(join(here, 'package.json'), 'utf8'));
const packageOf = (id) => /^(@[^/]+\/)?[^/]*/.exec(id)[0];

/** The libraries that package.json names are not copied: they find files of their own, or share tfjs with an addon. */
const isInstalled = (id) => packageOf(id) in dependencies && !id.startsWith('@tomokit/');

/** `import` would first search the whole of a CommonJS file for its exports. */
const requireTfjs = {
  name: 'require-tfjs',
  resolveId(id, importer) {
    if (id.startsWith('@tensorflow/') && !importer.startsWith('\0')) return `\0${id}.cjs`;
    if (id.startsWith('@tensorflow/') && !isInstalled(id)) this.error(`add ${id} to the dependencies`);
    return isInstalled(id) ? false : null;
  },
  load: (id) => (id.startsWith('\0@') ? `module.exports = require('${id.slice(1, -4)}');` : null),
};

/** A package looks for its weights, pages and addons from where it is installed. runs finds its threads here. */
const keepPlaces = {
  name: 'keep-places',
  transform: {
    filter: { code: 'import.meta.url' },
    handler(code, id) {
      const [top, folder, ...file] = relative(join(here, '../..'), id).split(sep);
      if (!['apps', 'packages'].includes(top) || ['cli', 'runs'].includes(folder)) return null;
      const name = `@tomokit/${folder}`;
      if (!(name in dependencies)) this.error(`add ${name} to the dependencies`);
      const place = `new URL('${file.join('/')}', import.meta.resolve('${name}/package.json')).href`;
      return code.replaceAll('import.meta.url', place);
    },
  },
};

const addLicences = {
  name: 'add-licences',
  generateBundle(_, bundle) {
    const libraries = new Set(
      Object.values(bundle).flatMap(({ moduleIds = [] }) => moduleIds.map(libraryOf)),
    );
    const source = licencesOf([...libraries].filter(Boolean).sort());
    this.emitFile({ type: 'asset', fileName: 'licences.txt', source });
  },
};

const threads = join(here, '../../packages/runs/dist/cohort');
await build({
  cwd: here,
  input: { main: 'src/main.ts', worker: join(threads, 'worker.js'), reader: join(threads, 'reader.js') },
  platform: 'node',
  tsconfig: false,
  plugins: [requireTfjs, keepPlaces, addLicences],
  output: { dir: 'dist', cleanDir: true },
});
