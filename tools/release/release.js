// npm run release [-- --push]. Each step skips what is done, so running it again finishes a failed release.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { ReleaseError, changeset, git, npm } from './commands.js';
import { buildFromClean, pack } from './pack.js';
import { pendingChangesets, publicPackages } from './workspace.js';

function commitVersion() {
  changeset('version');
  const { version } = publicPackages('.')[0].manifest;
  npm(['pkg', 'set', `version=${version}`]);
  npm(['install', '--package-lock-only', '--ignore-scripts', '--no-audit', '--no-fund']);
  git(['add', '--all']);
  git(['commit', '--quiet', '--message', `Release ${version}`]);
}

function isPublished({ manifest: { name, version } }) {
  const answer = JSON.parse(
    npm(['view', name, 'versions', '--json', '--loglevel=silent'], { capture: true, mayFail: true }),
  );
  if (answer.error && answer.error.code !== 'E404') {
    throw new ReleaseError(`The registry did not list ${name}: ${answer.error.summary}`);
  }
  return [answer].flat().includes(version);
}

/** Packs all before it publishes any, and publishes one at a time, so that whatever is visible installs. */
function publish(packages) {
  const tarballs = mkdtempSync(join(tmpdir(), 'tomokit-release-'));
  try {
    for (const tarball of pack(packages, tarballs)) npm(['publish', tarball, '--loglevel=warn']);
  } finally {
    rmSync(tarballs, { recursive: true });
  }
}

function release({ push }) {
  // `npm run release --dry-run` would make the commit and the tags, and publish nothing.
  if (process.env.npm_config_dry_run) throw new ReleaseError('To try a release, use `npm run rehearse`.');
  const changes = git(['status', '--porcelain'], { capture: true });
  if (changes) throw new ReleaseError(`Commit or discard these changes first:\n${changes}`);
  // The commit needs a name. Failing here leaves nothing half done.
  git(['var', 'GIT_COMMITTER_IDENT'], { capture: true });

  if (pendingChangesets('.').length > 0) commitVersion();
  const packages = publicPackages('.');
  const unversioned = packages.find(({ manifest }) => manifest.version === '0.0.0');
  if (unversioned) throw new ReleaseError(`${unversioned.manifest.name} has no version: add a changeset.`);

  const waiting = packages.filter((entry) => !isPublished(entry));
  if (waiting.length > 0) buildFromClean(packages);
  // Before publishing: if the branch has moved on, the push fails while the version is still free.
  if (push) git(['push', 'origin', 'HEAD']);
  if (waiting.length > 0) publish(waiting);
  changeset('tag');
  if (push) git(['push', '--follow-tags', 'origin', 'HEAD']);
  console.log(`Published ${waiting.length} of ${packages.length} packages; the registry now has them all.`);
}

try {
  release(parseArgs({ options: { push: { type: 'boolean' } } }).values);
} catch (error) {
  if (!(error instanceof ReleaseError)) throw error;
  console.error(`\n${error.message}\nThe release is not complete. Put this right, and run it again.`);
  process.exitCode = 1;
}
