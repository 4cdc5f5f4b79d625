// Writes docs/ops.md, the list of ONNX ops, from the table that the reader uses.
import { join } from 'node:path';
import { build } from 'esbuild';
import { root, writeIfChanged } from './shell.mjs';

const LINE_WIDTH = 100;

async function readTable() {
  const contents = `export { MICROSOFT, STANDARD } from './ops/index.ts';
    export { QLINEAR } from './notation/qlinear.ts';
    export { NEWEST_OPSET, OLDEST_OPSET } from './reader.ts';`;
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
  return `## ${heading}\n\n${lines.join('\n')}`;
}

async function opList() {
  const { MICROSOFT, NEWEST_OPSET, OLDEST_OPSET, QLINEAR, STANDARD } = await readTable();
  const families = Object.fromEntries(
    Object.entries(STANDARD).map(([family, ops]) => [family, Object.keys(ops)]),
  );
  // The reader takes it for a weight, so it has no row.
  families.Generators.push('Constant');
  families.Quantisation.push(...Object.keys(QLINEAR['']));
  const standard = Object.values(families).flat();
  const microsoft = Object.keys({ ...MICROSOFT, ...QLINEAR['com.microsoft'] });
  const introduction = `# ONNX ops

<!-- \`npm run build\` writes this page from js/model/formats/onnx/ops/index.ts. Edit that. -->

A model may use ${standard.length} ops of the standard, in opsets ${OLDEST_OPSET} to ${NEWEST_OPSET}, and ${microsoft.length} of \`com.microsoft\`. It may also
define functions of its own from them.

Not every op takes every attribute and dtype. A model that needs more is refused when it loads, with a
list of what is lacking. [models.md](models.md) says how to run one.`;
  const sections = [...Object.entries(families), ['`com.microsoft`', microsoft]].map(section);
  return `${[introduction, ...sections].join('\n\n')}\n`;
}

export const writeOpList = async () => writeIfChanged(join(root, 'docs/ops.md'), await opList());
