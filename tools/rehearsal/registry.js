import assert from 'node:assert/strict';
import { execFileSync, fork } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { URL } from 'node:url';
import { publicPackages } from '../release/workspace.js';
import { nodes } from './installed.js';
import { envWithout, git, npm, userEnv } from './run.js';

// Only this Verdaccio has staged publishing, and it needs Node 24.
const isNewEnough = (node) => parseInt(execFileSync(node, ['--print', 'process.versions.node'])) >= 24;

/**
 * Starts Verdaccio on loopback. It has no uplink, so it asks no other registry for anything.
 * `rules` are more of Verdaccio's package rules, which come before the one that admits every user.
 */
export async function startRegistry(scratch, rules = {}) {
  const node = nodes.find(isNewEnough);
  assert(node, 'The registry needs Node 24 or later: use one, or name it in TOMOKIT_OTHER_NODE.');
  const folder = mkdtempSync(join(scratch, 'registry-'));
  const config = {
    configPath: join(folder, 'config.yaml'),
    storage: join(folder, 'storage'),
    auth: { htpasswd: { file: join(folder, 'htpasswd') } },
    uplinks: {},
    packages: { ...rules, '@tomokit/*': { access: '$all', publish: '$authenticated' } },
    flags: { stage: true },
    max_body_size: '100mb',
    web: { enable: false },
    log: { type: 'stdout', level: 'fatal' },
  };
  const server = fork(new URL('verdaccio.js', import.meta.url), [JSON.stringify(config)], {
    execPath: node,
    execArgv: [],
  });
  const [port] = await Promise.race([once(server, 'message'), once(server, 'exit')]);
  assert(server.connected, 'The registry did not start.');
  const url = `http://127.0.0.1:${port}/`;

  /** An environment whose npm knows only this registry, and has no token but a new user's. */
  async function signUp(name) {
    const response = await globalThis.fetch(`${url}-/user/org.couchdb.user:${name}`, {
      method: 'PUT',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify({ name, password: randomUUID() }),
    });
    const { token } = await response.json();
    const npmrc = join(folder, `${name}.npmrc`);
    writeFileSync(npmrc, `registry=${url}\n@tomokit:registry=${url}\n${url.slice(5)}:_authToken=${token}\n`);
    const gitconfig = join(folder, 'gitconfig');
    writeFileSync(gitconfig, '[user]\nname = Rehearsal\nemail = rehearsal@example.invalid\n');
    return {
      ...envWithout(/^(npm_|git_|github_|actions_|node_auth_token)/i, userEnv),
      npm_config_userconfig: npmrc,
      npm_config_globalconfig: join(folder, 'none'),
      npm_config_cache: join(folder, 'cache'),
      npm_config_update_notifier: 'false',
      GIT_CONFIG_GLOBAL: gitconfig,
    };
  }

  /** `npm run release` in `repository`, once it is sure that nothing there names another registry. */
  async function release(repository, env, args = []) {
    const settings = JSON.parse((await npm(repository, ['config', 'list', '--json'], env)).stdout);
    assert.deepEqual([settings.registry, settings['@tomokit:registry']], [url, url]);
    for (const { manifest } of publicPackages(repository)) {
      assert.match(manifest.name, /^@tomokit\//);
      assert.deepEqual(manifest.publishConfig, { access: 'public' });
    }
    return npm(repository, ['run', 'release', '--', ...args], env);
  }

  return { url, signUp, release, close: () => void server.kill() };
}

export async function commitAll(repository, env) {
  await git(repository, ['init', '--initial-branch=main'], env);
  await git(repository, ['add', '--all'], env);
  await git(repository, ['commit', '--message=Change'], env);
}
