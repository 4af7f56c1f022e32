import { readFileSync } from 'node:fs';
import { join } from 'node:path';

const read = (path) => readFileSync(join(import.meta.dirname, '../..', path), 'utf8');

export const proseOf = (page) => read(page).replace(/^ *```[^]*?^ *```/gm, '');

/** A page's relative links. */
export const linksOf = (page) =>
  [
    ...proseOf(page)
      .replace(/`[^`\n]*`/g, '')
      .matchAll(/\]\(([^)\s]+)|^\[[^\]]+\]: (\S+)|(?:href|src)="([^"]+)/gm),
  ]
    .map((match) => match[1] ?? match[2] ?? match[3])
    .filter((link) => !/^[a-z]+:/.test(link));
