// npm run release [-- --push | --approve | --trust OWNER/REPOSITORY [NAME…]]
// Each step skips what is done, so running it again finishes a failed release.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { ReleaseError, changeset, git, npm } from './commands.js';
import { buildFromClean, pack } from './pack.js';
import { approve, checkNpm, isPublished, stage, trust } from './registry.js';
import { pendingChangesets, publicPackages } from './workspace.js';

function commitVersion() {
  changeset('version');
  const { version } = publicPackages('.')[0].manifest;
  npm(['pkg', 'set', `version=${version}`]);
  npm(['install', '--package-lock-only', '--ignore-scripts', '--no-audit', '--no-fund']);
  git(['add', '--all']);
  git(['commit', '--quiet', '--message', `Release ${version}`]);
}

/** Packs all before it stages any. Gives how many were not staged before. */
function stageAll(packages) {
  const tarballs = mkdtempSync(join(tmpdir(), 'tomokit-release-'));
  try {
    return pack(packages, tarballs).filter(stage).length;
  } finally {
    rmSync(tarballs, { recursive: true });
  }
}

const unpublished = (packages) => packages.filter((entry) => !isPublished(entry));

function stageRelease({ push }) {
  const changes = git(['status', '--porcelain'], { capture: true });
  if (changes) throw new ReleaseError(`Commit or discard these changes first:\n${changes}`);
  // The commit needs a name. Failing here leaves nothing half done.
  git(['var', 'GIT_COMMITTER_IDENT'], { capture: true });

  if (pendingChangesets('.').length > 0) commitVersion();
  const packages = publicPackages('.');
  const unversioned = packages.find(({ manifest }) => manifest.version === '0.0.0');
  if (unversioned) throw new ReleaseError(`${unversioned.manifest.name} has no version: add a changeset.`);

  const waiting = unpublished(packages);
  if (waiting.length > 0) buildFromClean(packages);
  // Before staging: if the branch has moved on, the push fails while the version is still free.
  if (push) git(['push', 'origin', 'HEAD']);
  const staged = waiting.length > 0 ? stageAll(waiting) : 0;
  changeset('tag');
  if (push) git(['push', '--follow-tags', 'origin', 'HEAD']);
  console.log(`Staged ${staged} of ${packages.length} packages.`);
  if (waiting.length > 0) console.log(`${waiting.length} wait for \`npm run release -- --approve\`.`);
}

function approveRelease() {
  if (pendingChangesets('.').length > 0)
    throw new ReleaseError("Changesets are waiting here. Check out the release's commit first.");
  const packages = publicPackages('.');
  const waiting = unpublished(packages);
  approve(waiting);
  console.log(`Published ${waiting.length} of ${packages.length} packages; the registry now has them all.`);
}

function chosenPackages(names) {
  const packages = publicPackages('.');
  const find = (name) => {
    const found = packages.find(({ manifest }) => manifest.name === name);
    if (!found) throw new ReleaseError(`There is no package ${name} here.`);
    return found;
  };
  return names.length > 0 ? names.map(find) : packages;
}

try {
  const { values, positionals } = parseArgs({
    options: { push: { type: 'boolean' }, approve: { type: 'boolean' }, trust: { type: 'string' } },
    allowPositionals: true,
  });
  if (positionals.length > 0 && !values.trust) throw new ReleaseError(`Unknown argument ${positionals[0]}.`);
  // npm keeps an option that comes before `--`. A release would then begin, which the user did not ask for.
  if (process.env.npm_config_dry_run) throw new ReleaseError('To try a release, use `npm run rehearse`.');
  for (const name of ['push', 'approve', 'trust'])
    if (process.env[`npm_config_${name}`]) throw new ReleaseError(`Write \`npm run release -- --${name}\`.`);
  checkNpm();
  if (values.trust) await trust(chosenPackages(positionals), values.trust);
  else if (values.approve) approveRelease();
  else stageRelease(values);
} catch (error) {
  if (!(error instanceof ReleaseError)) throw error;
  console.error(`\n${error.message}\nThe release is not complete. Put this right, and run it again.`);
  process.exitCode = 1;
}
