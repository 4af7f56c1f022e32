import { readFileSync } from 'node:fs';
import { posix } from 'node:path';
import { fileURLToPath } from 'node:url';
import fastGlob from 'fast-glob';
import ts from 'typescript';
import { expect, it } from 'vitest';

const root = fileURLToPath(new URL('../..', import.meta.url));
const stemOf = (file: string) => file.replace(/\.[jt]sx?$/, '');

/** What a file imports by a relative path: values or types, at once or on demand. */
function importsOf(file: string): string[] {
  return ts
    .preProcessFile(readFileSync(root + file, 'utf8'))
    .importedFiles.filter(({ fileName }) => fileName.startsWith('.'))
    .map(({ fileName }) => stemOf(posix.join(posix.dirname(file), fileName)));
}

function circlesIn(imports: Map<string, string[]>): string[] {
  const seen = new Set<string>();
  function follow(file: string, path: string[]): string[] {
    if (path.includes(file)) return [[...path.slice(path.indexOf(file)), file].join(' → ')];
    if (seen.has(file)) return [];
    seen.add(file);
    return (imports.get(file) ?? []).flatMap((next) => follow(next, [...path, file]));
  }
  return [...imports.keys()].flatMap((file) => follow(file, []));
}

// ESLint keeps the packages in order. knip's own check of circles leaves out the imports of types.
it('has no circle of imports among source files', () => {
  const files = fastGlob.globSync('{packages,apps}/*/src/**/*.{ts,tsx}', { cwd: root });
  const imports = new Map(files.map((file) => [stemOf(file), importsOf(file)]));
  expect(circlesIn(imports)).toEqual([]);

  const index = 'packages/volume/src/index';
  const [first] = imports.get(index);
  expect(circlesIn(imports.set(first, [index])).join()).toContain(`${first} → ${index}`);
});
