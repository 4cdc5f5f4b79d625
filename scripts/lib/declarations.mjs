// Writes the type declarations that the entry points reach, and no others.
import { rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join, relative } from 'node:path';
import { readJson, root, writeIfChanged } from './shell.mjs';

const ENTRY_POINTS = {
  index: 'index',
  module: 'module/index',
  model: 'model/index',
  onnx: 'onnx/index',
};

/** Returns each source's declarations by its path. Checking the types is the linter's job. */
function declarationsOf(sources) {
  const ts = createRequire(import.meta.url)('typescript');
  const { options, fileNames } = ts.parseJsonConfigFileContent(
    readJson('tsconfig.json'),
    ts.sys,
    root,
  );
  const emitOnly = { noEmit: false, noCheck: true, declaration: true, emitDeclarationOnly: true };
  const program = ts.createProgram(fileNames, { ...options, ...emitOnly, types: [] });
  const declarations = new Map();
  const pending = new Set(sources);
  for (const source of pending) {
    program.emit(program.getSourceFile(`${source}.ts`), (_, text) => {
      // An import for its effects declares nothing.
      const declared = text.replace(/^import '.*';\n/gm, '');
      declarations.set(source, declared);
      for (const [, path] of declared.matchAll(/['"](\.[^'"]*)\.js['"]/g)) {
        pending.add(join(dirname(source), path));
      }
    });
  }
  return declarations;
}

/** As onnxruntime-web, `/onnx` is its own default export. */
const asDefault = (entry) => `import * as all from './types/${entry}.js';\nexport default all;\n`;

export function declareTypes() {
  const [sources, types] = [join(root, 'js'), join(root, 'dist', 'types')];
  const entries = Object.values(ENTRY_POINTS).map((entry) => join(sources, entry));
  const declarations = declarationsOf(entries);
  rmSync(types, { recursive: true, force: true });
  for (const [source, text] of declarations) {
    writeIfChanged(join(types, `${relative(sources, source)}.d.ts`), text);
  }
  for (const [name, entry] of Object.entries(ENTRY_POINTS)) {
    const named = `export * from './types/${entry}.js';\n`;
    const ofEsModule = name === 'onnx' ? named + asDefault(entry) : named;
    writeIfChanged(join(root, 'dist', `${name}.d.cts`), named);
    writeIfChanged(join(root, 'dist', `${name}.d.mts`), ofEsModule);
  }
}
