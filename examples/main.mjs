// Reads the arguments of `npm start`, and runs the example that fits the file.
import { resolve } from 'node:path';
import { format, parseArgs } from 'node:util';
import { formatOf } from './model-report/formats.mjs';
import { printable } from './text.mjs';

const USAGE = `npm start -- [PHOTO] [--out FILE]
  Takes a photo through the kernels, and writes a contact sheet.
npm start -- MODEL [--shape INPUT=1,3,480,640]...
  Times a .onnx, a .tflite or a TensorFlow.js model.json on made-up inputs.`;

const OPTIONS = {
  out: { type: 'string' },
  shape: { type: 'string', multiple: true },
  help: { type: 'boolean', short: 'h' },
};

/** npm runs scripts in the package's folder, and paths are meant from where it was called. */
const fromCaller = (path) => resolve(process.env.INIT_CWD ?? '', path);

function readArguments() {
  try {
    const { values, positionals } = parseArgs({ options: OPTIONS, allowPositionals: true });
    if (positionals.length > 1) throw new Error('give one file.');
    const [path] = positionals.map(fromCaller);
    const isModel = path !== undefined && formatOf(path) !== undefined;
    if (isModel && values.out) throw new Error('--out is for a photo.');
    if (!isModel && values.shape) throw new Error('--shape is for a model.');
    return { ...values, path, isModel };
  } catch (cause) {
    throw new Error(`${cause.message}\n\n${USAGE}`, { cause });
  }
}

/** The examples are imported late, because set-up has only just installed what they need. */
async function runExample(beforeComputing) {
  const { help, path, isModel, shape = [], out = 'contact-sheet.png' } = readArguments();
  if (help) return console.log(USAGE);
  if (isModel) {
    const { printModelReport } = await import('./model-report/command.mjs');
    return printModelReport({ path, shapes: shape }, beforeComputing);
  }
  const { makeContactSheet } = await import('./contact-sheet/command.mjs');
  return makeContactSheet({ path, out: fromCaller(out) }, beforeComputing);
}

/** Names from a file reach the terminal in errors too, and in what TensorFlow.js logs. */
function escapeConsole() {
  for (const method of ['log', 'warn', 'error']) {
    const print = console[method];
    console[method] = (...parts) => {
      const lines = format(...parts).split('\n');
      print(lines.map(printable).join('\n'));
    };
  }
}

/** `beforeComputing` runs once the file has proved readable: `npm start` builds there. */
export async function main(beforeComputing) {
  escapeConsole();
  try {
    await runExample(beforeComputing);
  } catch (error) {
    console.error(`error: ${error.message}`);
    process.exitCode = 1;
  }
}

if (import.meta.main) await main();
