import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { readManifest } from '../release/workspace.js';

/** The Node that runs the rehearsal, and the one that `TOMOKIT_OTHER_NODE` names. */
export const nodes = [process.execPath, process.env.TOMOKIT_OTHER_NODE].filter(Boolean);

/** The folder of every package in a project, bundled and nested ones too. */
const installedIn = (project) =>
  Object.keys(JSON.parse(readFileSync(join(project, 'node_modules/.package-lock.json'))).packages).map(
    (path) => join(project, path),
  );

export const copiesOf = (name, project) =>
  installedIn(project).filter((folder) => folder.endsWith(join('node_modules', name)));

/** npm builds a package that has a binding.gyp even if it has no script. */
export const withInstallScripts = (project) =>
  installedIn(project).filter((folder) => {
    const { preinstall, install, postinstall } = readManifest(folder).scripts ?? {};
    return preinstall || install || postinstall || existsSync(join(folder, 'binding.gyp'));
  });
