import { writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { root } from './run.js';

// The workspace's TypeScript. The one beside this file is attw's, and older.
const ts = createRequire(join(root, 'package.json'))('typescript');
const parsedLibs = new Map();

/** What strict TypeScript says of `code` and the declarations that it reaches; with `skipLibCheck`, only tomokit's. */
export function typeErrors(project, code, { withNodeTypes, skipLibCheck }) {
  const file = join(project, 'checked.mts');
  writeFileSync(file, code);
  const options = {
    strict: true,
    module: ts.ModuleKind.NodeNext,
    target: ts.ScriptTarget.ESNext,
    ...(withNodeTypes && { types: ['node'], typeRoots: [join(root, 'node_modules/@types')] }),
  };
  const host = { ...ts.createCompilerHost(options), getCurrentDirectory: () => project };
  const parse = host.getSourceFile;
  host.getSourceFile = (path, ...rest) => {
    if (!path.includes('/typescript/lib/')) return parse(path, ...rest);
    return parsedLibs.get(path) ?? parsedLibs.set(path, parse(path, ...rest)).get(path);
  };
  const program = ts.createProgram([file], options, host);
  // Checking TypeScript's and Node's own declarations would only take time.
  const wanted = skipLibCheck
    ? /@tomokit\/|checked\.mts/
    : /^(?!.*\/(typescript\/lib|@types\/node|undici-types)\/)/;
  const checked = program.getSourceFiles().filter(({ fileName }) => wanted.test(fileName));
  return ts.formatDiagnostics(
    checked.flatMap((source) => ts.getPreEmitDiagnostics(program, source)),
    host,
  );
}

/** The same program with `require` for each `import`. CommonJS has no top-level await, hence the function. */
export function asCommonJs(code) {
  const { end } = ts
    .createSourceFile('example.js', code, ts.ScriptTarget.ESNext)
    .statements.findLast(ts.isImportDeclaration);
  const wrapped = `${code.slice(0, end)}\n(async () => {${code.slice(end)}})();`;
  return ts.transpile(wrapped, { module: ts.ModuleKind.CommonJS, target: ts.ScriptTarget.ESNext });
}
