import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { Converter } from 'typedoc';

/** The source file of each public entry point, with the name that users import it by. */
const importNames = new Map(
  readdirSync(join(import.meta.dirname, 'packages')).flatMap((folder) => {
    const at = (file) => join(import.meta.dirname, 'packages', folder, file);
    const { name, exports } = JSON.parse(readFileSync(at('package.json'), 'utf8'));
    return Object.entries(exports)
      .filter(([path, target]) => !path.endsWith('/internal') && target['@tomokit/source'])
      .map(([path, target]) => [at(target['@tomokit/source']), name + path.slice(1)]);
  }),
);

function nameModulesAsImported({ converter }) {
  converter.on(Converter.EVENT_CREATE_DECLARATION, (context, reflection) => {
    if (!reflection.parent.isProject()) return;
    const { fileName } = context.getSymbolFromReflection(reflection).declarations[0];
    reflection.name = importNames.get(join(fileName));
  });
}

export default {
  name: 'tomokit',
  entryPoints: [...importNames.keys()].map((file) => file.replaceAll('\\', '/')),
  plugin: [nameModulesAsImported],
  out: 'docs/dist',
  readme: 'none',
  groupOrder: ['Functions', 'Variables', 'Classes', '*'],
  useFirstParagraphOfCommentAsSummary: true,
  excludeExternals: true,
  disableSources: true,
  // The build checks the types.
  skipErrorChecking: true,
  treatWarningsAsErrors: true,
};
