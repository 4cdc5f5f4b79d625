// Prints the report on a model's file.
import { open, readFile } from 'node:fs/promises';
import { dirname, resolve, sep } from 'node:path';
import { FILE_PROBLEMS } from '../file-problems.cjs';
import { formatMs, formatThreads, printable } from '../text.mjs';
import { formatOf } from './formats.mjs';
import { measure } from './measure.mjs';
import { openModel } from './open.mjs';
import { opTable, portTables } from './tables.mjs';

const explainFor = (path) => (cause) => {
  const problem = FILE_PROBLEMS[cause.code] ?? cause.message;
  throw new Error(`cannot read ${JSON.stringify(path)}: ${problem}`, { cause });
};

async function readFirstByte(path) {
  const file = await open(path);
  await file.read({ length: 1 }).finally(() => file.close());
}

/** `name` comes from the model, so it may lead nowhere but into the model's own folder. */
function beside(model, name) {
  const path = resolve(dirname(model), name);
  if (path.startsWith(dirname(model).replace(/\/?$/, sep))) return path;
  throw new Error(`The model's weights in ${JSON.stringify(name)} lie outside its folder`);
}

const filesOf = (model) => ({
  name: model,
  source: model,
  async read(name) {
    const path = name === undefined ? model : beside(model, name);
    return readFile(path).catch(explainFor(path));
  },
});

function printTable({ head, rows, alignsRight }) {
  const lines = [head, ...rows];
  const widths = head.map((_, i) => Math.max(...lines.map((cells) => cells[i].length)));
  const pad = (cell, i) => cell[alignsRight && i > 0 ? 'padStart' : 'padEnd'](widths[i]);
  console.log();
  for (const cells of lines) console.log(cells.map(pad).join('   ').trimEnd());
}

export async function printModelReport({ path, shapes }, beforeComputing) {
  await readFirstByte(path).catch(explainFor(path));
  await beforeComputing?.();
  const model = await openModel(filesOf(path));
  console.log(`Model: ${printable(path)} (${formatOf(path)})`);
  console.log(`Build: ${model.info.build}, ${formatThreads(model.info.threads)}`);

  const report = await measure(model, shapes);
  portTables(report).forEach(printTable);
  if (report.failure) {
    throw new Error(`${report.failure}\nTo choose a shape, add --shape INPUT=1,3,480,640`);
  }
  printTable(opTable(report));
  const run = report.isCompiled ? 'A compiled run' : 'A run';
  const [typical, first] = [report.ms, report.firstMs].map(formatMs);
  console.log(`\n${run} takes ${typical} on made-up inputs. The first took ${first}.`);
}
