import { readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import ts from 'typescript';
import { expect, it } from 'vitest';
import { entryPoints, publicPackages } from '../release/workspace.js';

const root = join(import.meta.dirname, '../..');
const libraries = publicPackages(root).filter(({ folder }) => folder.startsWith('packages/'));
const sources = libraries.flatMap(({ folder, manifest }) =>
  entryPoints(manifest).map(({ source }) => join(root, folder, source)),
);
const program = ts.createProgram(sources, {
  module: ts.ModuleKind.NodeNext,
  customConditions: ['@tomokit/source'],
  noLib: true,
});
const checker = program.getTypeChecker();

function kindOf(symbol) {
  if (symbol.declarations.some(ts.isTypeOnlyExportDeclaration)) return 'type';
  const { flags } = symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol;
  return flags & ts.SymbolFlags.Value ? 'value' : 'type';
}

function exportsOf(path) {
  const symbols = checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(path)));
  return symbols.map((symbol) => `  ${kindOf(symbol)} ${symbol.name}\n`).sort();
}

// After a change that is meant: npx vitest run tools/test/exports --update
it.for(libraries)('$folder exports what its snapshot lists', async ({ folder, manifest }) => {
  const entries = entryPoints(manifest).map(
    ({ specifier, source }) => `${specifier}\n${exportsOf(join(root, folder, source)).join('')}`,
  );
  await expect(entries.join('\n')).toMatchFileSnapshot(`exports/${basename(folder)}.txt`);
});

it('has no snapshot of a library that is gone', () => {
  const expected = libraries.map(({ folder }) => `${basename(folder)}.txt`);
  expect(expected).toEqual(expect.arrayContaining(readdirSync(join(import.meta.dirname, 'exports'))));
});
