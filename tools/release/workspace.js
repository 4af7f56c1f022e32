import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';

export const readManifest = (folder) => JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));

/** The packages that are published, as `{ folder, manifest }`, each after all that it needs. */
export function publicPackages(root) {
  const all = ['packages', 'apps']
    .flatMap((top) =>
      readdirSync(join(root, top), { withFileTypes: true })
        .filter((entry) => entry.isDirectory())
        .map(({ name }) => `${top}/${name}`),
    )
    .map((folder) => ({ folder, manifest: readManifest(join(root, folder)) }))
    .filter(({ manifest }) => !manifest.private);
  const ordered = new Set();
  const add = (entry) => {
    if (ordered.has(entry)) return;
    const needs = { ...entry.manifest.dependencies, ...entry.manifest.peerDependencies };
    all.filter(({ manifest }) => manifest.name in needs).forEach(add);
    ordered.add(entry);
  };
  all.forEach(add);
  return [...ordered];
}

/** Whether installing a package brings `name`, by itself or through others of `packages`. */
export function needs({ dependencies, peerDependencies, peerDependenciesMeta }, name, packages) {
  const own = { ...dependencies, ...peerDependencies };
  const brings = (other) => other in own && !peerDependenciesMeta?.[other]?.optional;
  return (
    brings(name) || packages.some(({ manifest }) => brings(manifest.name) && needs(manifest, name, packages))
  );
}

/** The paths of the changesets that wait for a release. */
export const pendingChangesets = (root) =>
  readdirSync(join(root, '.changeset'))
    .filter((file) => file.endsWith('.md') && file !== 'README.md')
    .map((file) => join(root, '.changeset', file));

/** What a library's users can import, and the source file behind each. */
export const entryPoints = ({ name, exports }) =>
  Object.entries(exports)
    .filter(([, target]) => target['@tomokit/source'])
    .map(([path, target]) => ({ specifier: name + path.slice(1), source: target['@tomokit/source'] }));
