// What a lab meets in an installed package, which has neither the manual nor the optional peers.
import { existsSync, readFileSync } from 'node:fs';
import { dirname, join, normalize } from 'node:path';
import { describe, expect, it } from 'vitest';
import { entryPoints, publicPackages } from '../release/workspace.js';
import { linksOf } from './pages.js';

const root = join(import.meta.dirname, '../..');
const read = (path) => readFileSync(join(root, path), 'utf8');
const packages = publicPackages(root);
const optionalPeers = packages.flatMap(({ manifest }) => Object.keys(manifest.peerDependenciesMeta ?? {}));

const declarationOf = new Map(
  packages.flatMap(({ folder, manifest }) =>
    entryPoints(manifest).map(({ specifier, source }) => [
      specifier,
      join(folder, source.replace('src', 'dist').replace(/ts$/, 'd.ts')),
    ]),
  ),
);

/** The other libraries whose typings these entry points' built declarations reach. */
function typingsReached(specifiers) {
  const files = new Set(specifiers.map((specifier) => declarationOf.get(specifier)));
  const others = new Set();
  for (const file of files) {
    const code = read(file).replace(/\/\*[^]*?\*\//g, '');
    for (const [, name] of code.matchAll(/(?:from |import[ (]|types=)['"](.+?)['"]/g)) {
      const own = name.startsWith('.')
        ? join(dirname(file), name.replace(/js$/, 'd.ts'))
        : declarationOf.get(name);
      if (own) files.add(own);
      else others.add(name);
    }
  }
  return [...others];
}

describe.each(packages)('$folder', ({ folder, manifest }) => {
  const readme = join(folder, 'README.md');

  it('has a README whose links work from an installed copy', () => {
    const packed = ['README.md', 'LICENSE', 'package.json', ...manifest.files];
    const isPacked = (path) =>
      packed.includes(normalize(path).split('/')[0]) && existsSync(join(root, folder, path));
    const paths = linksOf(readme).map((link) => decodeURI(link).split('#')[0]);
    expect(paths.filter((path) => path && !isPacked(path))).toEqual([]);
  });

  it("has typings that need no optional peer, and says so if they need tfjs's and hence skipLibCheck", () => {
    const reached = typingsReached(entryPoints(manifest).map(({ specifier }) => specifier));
    expect(reached.filter((name) => optionalPeers.includes(name))).toEqual([]);
    if (reached.some((name) => name.startsWith('@tensorflow/')))
      expect(read(readme)).toContain('skipLibCheck');
  });
});
