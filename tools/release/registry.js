// What a release asks of the registry. Versions are staged, and become public only when a maintainer approves them.
import { setTimeout as sleep } from 'node:timers/promises';
import { ReleaseError, npm } from './commands.js';

/** npm's answer, or `{ error }` with the one code that the caller expects. */
function ask(args, expectedCode) {
  const answer = JSON.parse(npm([...args, '--json', '--loglevel=silent'], { capture: true, mayFail: true }));
  if (answer.error && answer.error.code !== expectedCode)
    throw new ReleaseError(`\`npm ${args.join(' ')}\` failed: ${answer.error.summary}`);
  return answer;
}

export function checkNpm() {
  const version = npm(['--version'], { capture: true });
  if (version.localeCompare('11.15.0', 'en', { numeric: true }) < 0)
    throw new ReleaseError(`Staged publishing needs npm 11.15 or later, and this is ${version}.`);
}

export const isPublished = ({ manifest: { name, version } }) =>
  [ask(['view', name, 'versions'], 'E404')].flat().includes(version);

/** False if that version was staged already. A trusted publisher may not list what is staged, so it has to try. */
export const stage = (tarball) => !ask(['stage', 'publish', tarball], 'E409').error;

/** Approves none unless all are staged, and then one at a time, so that whatever is public installs. */
export function approve(packages) {
  const staged = new Map(
    ask(['stage', 'list']).map((item) => [`${item.packageName}@${item.version}`, item.id]),
  );
  const wanted = packages.map(({ manifest: { name, version } }) => `${name}@${version}`);
  const missing = wanted.filter((spec) => !staged.has(spec));
  if (missing.length > 0) throw new ReleaseError(`Neither staged nor published: ${missing.join(', ')}.`);
  for (const spec of wanted) {
    console.log(spec);
    npm(['stage', 'approve', staged.get(spec)]);
  }
}

/** Lets the workflow of `repository` stage these packages without a token. */
export async function trust(packages, repository) {
  const refused = [];
  for (const { name } of packages.map(({ manifest }) => manifest)) {
    const publisher = ['--file=release.yml', `--repository=${repository}`, '--allow-stage-publish'];
    try {
      npm(['trust', 'github', name, ...publisher, '--yes']);
    } catch {
      refused.push(name);
    }
    // npm asks for this pause, to stay under its rate limit.
    await sleep(2000);
  }
  if (refused.length > 0)
    throw new ReleaseError(`npm refused these, as it does one that has a publisher: ${refused.join(', ')}.`);
}
