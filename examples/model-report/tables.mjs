// A report as tables of text, for a terminal or a page: `{head, rows}`, and for columns of figures
// `alignsRight`.
import { formatMs, printable } from '../text.mjs';

const MOST_OPS = 8;
const MOST_LETTERS = 100;

/** For any text from the model's file. */
function shown(text) {
  const letters = Array.from(printable(text));
  return letters.slice(0, MOST_LETTERS).join('') + (letters.length > MOST_LETTERS ? '…' : '');
}

const formatShape = (shape) =>
  shape ? `[${shape.map((size) => (size === '' ? '?' : size)).join(', ')}]` : '';

function portTable(title, ports) {
  const rows = ports.map(({ name, dtype = '', shape, stated }) => {
    const [actual, inFile] = [shape, stated].map(formatShape);
    return [name, dtype, actual, inFile === actual ? '' : inFile].map(shown);
  });
  const hasOpenSizes = rows.some((row) => row.at(-1));
  return { head: [title, 'Type', 'Shape', hasOpenSizes ? 'In the file' : ''], rows };
}

export const portTables = ({ inputs, outputs }) => [
  portTable('Input', inputs),
  portTable('Output', outputs),
];

export function opTable({ ops, isCompiled }) {
  const sum = (some, key) => some.reduce((total, each) => total + each[key], 0);
  const listed = ops.slice(0, ops.length > MOST_OPS ? MOST_OPS - 1 : MOST_OPS);
  const rest = ops.slice(listed.length);
  if (rest.length > 0) {
    listed.push({ op: `${rest.length} others`, count: sum(rest, 'count'), ms: sum(rest, 'ms') });
  }
  // Steps that are too quick for a page's clock may all take no time.
  const share = (ms) => `${Math.round((100 * ms) / (sum(ops, 'ms') || 1))}%`;
  return {
    // tf.profile sees kernels only when they run one by one.
    head: [isCompiled ? 'Op, without compiling' : 'Op', 'Calls', 'Time', 'Share'],
    rows: listed.map(({ op, count, ms }) => [shown(op), String(count), formatMs(ms), share(ms)]),
    alignsRight: true,
  };
}
