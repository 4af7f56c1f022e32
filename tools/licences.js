// The notices that go with a bundle of other people's code.
import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';

const read = (...parts) => readFileSync(join(...parts), 'utf8');

/** The folder of the installed package that a bundler's module belongs to, if any. */
export const libraryOf = (id) => /^[^\0]*node_modules\/(@[^/]+\/)?[^/]+/.exec(id.replaceAll('\\', '/'))?.[0];

function noticeOf(folder) {
  const { name, version, license } = JSON.parse(read(folder, 'package.json'));
  const files = readdirSync(folder).filter((file) => /^(licen[cs]e|notice|copying)/i.test(file));
  return [`${name} ${version} (${license})`, ...files.map((file) => read(folder, file))].join('\n\n');
}

export const licencesOf = (folders) => folders.map(noticeOf).join(`\n\n${'='.repeat(80)}\n\n`);
