import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { npm } from './commands.js';

/** Provenance must name the repository that built a package, so the address is the workflow's own. */
function repositoryOf(directory) {
  const { GITHUB_SERVER_URL: server, GITHUB_REPOSITORY: name } = process.env;
  return name && { repository: { type: 'git', url: `git+${server}/${name}.git`, directory } };
}

/** tsc leaves the outputs of deleted sources, and Nx's cache would bring them back. */
export function buildFromClean(packages) {
  for (const { folder } of packages) rmSync(join(folder, 'dist'), { recursive: true, force: true });
  npm(['run', 'build'], { env: { NX_SKIP_NX_CACHE: 'true' } });
}

/** Writes the packages' tarballs into `destination`, and gives their paths in the same order. */
export function pack(packages, destination) {
  const paths = packages.map(({ folder }) => join(folder, 'package.json'));
  const originals = paths.map((path) => readFileSync(path));
  try {
    packages.forEach(({ folder, manifest }, i) =>
      writeFileSync(paths[i], `${JSON.stringify({ ...manifest, ...repositoryOf(folder) }, null, 2)}\n`),
    );
    const chosen = packages.map(({ manifest }) => `--workspace=${manifest.name}`);
    npm(['pack', ...chosen, '--pack-destination', destination, '--loglevel=warn']);
  } finally {
    paths.forEach((path, i) => writeFileSync(path, originals[i]));
  }
  return packages.map(({ manifest: { name, version } }) =>
    join(destination, `${name.replace('@', '').replace('/', '-')}-${version}.tgz`),
  );
}
