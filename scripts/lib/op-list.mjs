// Writes docs/ops.md, the list of each format's ops, from the tables that the readers use.
import { join } from 'node:path';
import { build } from 'esbuild';
import { root, writeIfChanged } from './shell.mjs';

const LINE_WIDTH = 100;

async function readTable() {
  const contents = `export { MICROSOFT, STANDARD } from './ops/index.ts';
    export { QLINEAR } from './notation/qlinear.ts';
    export { NEWEST_OPSET, OLDEST_OPSET } from './reader.ts';
    export { BUILTIN, CUSTOM } from '../tflite/ops/index.ts';`;
  const { outputFiles } = await build({
    stdin: { contents, resolveDir: join(root, 'js/model/formats/onnx') },
    bundle: true,
    format: 'esm',
    write: false,
  });
  return import(`data:text/javascript,${encodeURIComponent(outputFiles[0].text)}`);
}

function section([heading, names]) {
  const list = names.toSorted().map((name) => `\`${name}\``);
  const lines = list.join(', ').match(new RegExp(`\\S.{0,${LINE_WIDTH - 1}}(?= |$)`, 'g'));
  return `### ${heading}\n\n${lines.join('\n')}`;
}

const namesByFamily = (table) =>
  Object.fromEntries(Object.entries(table).map(([family, ops]) => [family, Object.keys(ops)]));

function onnxList({ MICROSOFT, NEWEST_OPSET, OLDEST_OPSET, QLINEAR, STANDARD }) {
  const families = namesByFamily(STANDARD);
  // The reader takes it for a weight, so it has no row.
  families.Generators.push('Constant');
  families.Quantisation.push(...Object.keys(QLINEAR['']));
  const standard = Object.values(families).flat();
  const microsoft = Object.keys({ ...MICROSOFT, ...QLINEAR['com.microsoft'] });
  const introduction = `## ONNX

A model may use ${standard.length} ops of the standard, in opsets ${OLDEST_OPSET} to ${NEWEST_OPSET}, and ${microsoft.length} of \`com.microsoft\`. It may also
define functions of its own from them.`;
  const sections = [...Object.entries(families), ['`com.microsoft`', microsoft]].map(section);
  return [introduction, ...sections];
}

function tfliteList({ BUILTIN, CUSTOM }) {
  const count = Object.values(namesByFamily(BUILTIN)).flat().length;
  const introduction = `## TFLite

A model may use ${count} builtin ops, and ${Object.keys(CUSTOM).length} custom ones.`;
  return [
    introduction,
    ...Object.entries(namesByFamily({ ...BUILTIN, Custom: CUSTOM })).map(section),
  ];
}

const INTRODUCTION = `# The ops of model files

<!-- \`npm run build\` writes this page from js/model/formats/*/ops/index.ts. Edit those. -->

Not every op takes every attribute and dtype. A model that needs more is refused when it loads, with a
list of what is lacking. [models.md](models.md) says how to run one.`;

export async function writeOpList() {
  const table = await readTable();
  const parts = [INTRODUCTION, ...onnxList(table), ...tfliteList(table)];
  writeIfChanged(join(root, 'docs/ops.md'), `${parts.join('\n\n')}\n`);
}
