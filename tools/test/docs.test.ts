import { existsSync, readFileSync, readdirSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { describe, expect, it } from 'vitest';
import { linksOf, proseOf } from './pages.js';

const root = resolve(import.meta.dirname, '../..');
const read = (path) => readFileSync(join(root, path), 'utf8');
const list = (folder) => readdirSync(join(root, folder));
const generated = /^(node_modules|dist|tomokit-demo|\.git|\.nx|\.peers)$/;

function pagesUnder(folder) {
  return readdirSync(join(root, folder), { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) return generated.test(entry.name) ? [] : pagesUnder(path);
    return path.endsWith('.md') ? path : [];
  });
}

/** As GitHub makes them: a repeated heading gets a number. */
function anchorsOf(page) {
  const slugs = [...proseOf(page).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/\]\(.*?\)|[^\p{L}\p{N} _-]/gu, '')
      .replaceAll(' ', '-'),
  );
  return slugs.map((slug, i) => {
    const earlier = slugs.slice(0, i).filter((other) => other === slug).length;
    return earlier ? `${slug}-${earlier}` : slug;
  });
}

function resolves(page, link) {
  const [path, anchor] = decodeURI(link).split('#');
  const target = path ? join(dirname(page), path) : page;
  if (!existsSync(join(root, target))) return false;
  if (anchor === undefined) return true;
  const isFolder = statSync(join(root, target)).isDirectory();
  return anchorsOf(isFolder ? join(target, 'README.md') : target).includes(anchor);
}

it('every relative link and anchor resolves', () => {
  const links = pagesUnder('.').flatMap((page) => linksOf(page).map((link) => [page, link]));
  expect(links.length).toBeGreaterThan(100);
  expect(links.filter(([page, link]) => !resolves(page, link)).map((pair) => pair.join(': '))).toEqual([]);
});

it('the README links every package and every page of the manual', () => {
  const wanted = [
    ...list('packages').map((name) => `packages/${name}`),
    ...list('docs').flatMap((name) => (name.endsWith('.md') ? `docs/${name}` : [])),
  ];
  expect(wanted.filter((path) => !linksOf('README.md').includes(path))).toEqual([]);
});

describe("the architecture's diagram", () => {
  const [diagram] = /```mermaid.*?```/s.exec(read('docs/architecture.md'));
  const members = [...diagram.matchAll(/(\w+)\["<b>.*?<br>(.*)"\]/g)].flatMap(([, box, names]) =>
    names.split(/,(?: |<br>)/).map((name) => [name, box]),
  );
  const boxOf = Object.fromEntries(members);
  const arrows = [...diagram.matchAll(/(\w+) --> (.*)/g)].flatMap(([, from, targets]) =>
    targets.split(' & ').map((to) => [from, to]),
  );
  const leads = (from, to) => from === to || arrows.some(([a, b]) => a === from && leads(b, to));
  const projects = ['packages', 'apps'].flatMap((top) => list(top).map((name) => [top, name]));
  const imports = projects.flatMap(([top, name]) =>
    Object.keys(JSON.parse(read(`${top}/${name}/package.json`)).dependencies ?? {})
      .filter((other) => other.startsWith('@tomokit/'))
      .map((other) => [name, other.split('/')[1]]),
  );

  it('has each project once', () => {
    expect(members.map(([name]) => name).sort()).toEqual(projects.map(([, name]) => name).sort());
  });

  it('has a path for every dependency, and a dependency for every arrow', () => {
    expect(imports.filter(([a, b]) => !leads(boxOf[a], boxOf[b]))).toEqual([]);
    const isReal = ([from, to]) => imports.some(([a, b]) => boxOf[a] === from && boxOf[b] === to);
    expect(arrows.filter((arrow) => !isReal(arrow))).toEqual([]);
  });
});
