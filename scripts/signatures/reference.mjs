// Writes docs/kernels.md, the reference of the entry points, from their signatures.
import { flatten } from './parse.mjs';

const INTRODUCTION = `# Entry points

<!-- \`npm run build\` writes this page from the headers in cc/api. Edit those. -->

Each returns 0 or a [status](limits.md#statuses). [cwrap.md](cwrap.md) says how to call them, and
[differences.md](differences.md) where results differ from the cpu backend's. A TensorFlow.js kernel
that is not listed is made of these, or is TypeScript alone, as the string kernels are.

The arguments are in \`cwrap\`'s order, and are 32-bit integers unless marked:

| Written | Meaning |
| --- | --- |
| \`x_id\` | A tensor's id |
| \`x_id?\` | The same, or 0 for none |
| \`out_id*\` | An output that the call resizes |
| \`shape[]\` | Two arguments: the address of a list of 32-bit integers, and its length |
| \`alpha: f64\` | A double |
| \`reverse: flag\` | 0 or 1 |
| \`layout: Layout\` | A value of that [enum](#enums) |

The typed bindings take the arguments in braces as one object, with names in camel case.`;

const MARKS = { OptionalInput: '?', ResizedOutput: '*', Real: ': f64', Flag: ': flag' };
const LINE_WIDTH = 96;

function written({ flatName, type, kind, list, fields }) {
  if (fields) return `{${fields.map(written).join(', ')}}`;
  if (kind === 'Enum') return `${flatName}: ${type}`;
  return flatName + (list ? '[]' : (MARKS[kind] ?? ''));
}

/** Breaks `text` at `separator`, where a line would otherwise be too long. */
function wrap(text, separator, indent = '') {
  const lines = [];
  for (const word of text.split(separator)) {
    if (lines.length > 0 && lines.at(-1).length + word.length < LINE_WIDTH) {
      lines.push(`${lines.pop()} ${word}`);
    } else {
      lines.push(lines.length > 0 ? indent + word : word);
    }
  }
  return lines.join('\n');
}

const paragraph = (text) => wrap(text, ' ');
const argumentsOf = ({ parameters }) => parameters.map(written).join(', ');

/** Entry points that were declared together share a section. */
function section(entryPoints) {
  const [first] = entryPoints;
  const heading = entryPoints.map(({ name }) => `\`${name}\``).join(', ');
  const signature = wrap(`(${argumentsOf(first)})`, /(?<=,) /, ' ');
  return [`### ${heading}`, `\`\`\`text\n${signature}\n\`\`\``, paragraph(first.description)];
}

function chapter([family, entryPoints]) {
  const declarations = Map.groupBy(entryPoints, (each) => each.description + argumentsOf(each));
  return [
    `## ${family[0].toUpperCase()}${family.slice(1)}`,
    paragraph(entryPoints[0].familyDescription),
    ...[...declarations.values()].flatMap(section),
  ];
}

function enums(signatures) {
  const parameters = signatures.flatMap((each) => flatten(each.parameters));
  const types = new Map(parameters.filter((each) => each.values).map((each) => [each.type, each]));
  const row = ({ type, values }) =>
    `| \`${type}\` | ${values.map((value, i) => `${value} ${i}`).join(', ')} |`;
  return [
    '## Enums',
    ['| Enum | Values |', '| --- | --- |', ...types.values().map(row)].join('\n'),
  ];
}

export function reference(signatures) {
  const families = Map.groupBy(signatures, ({ family }) => family);
  return `${[INTRODUCTION, ...[...families].flatMap(chapter), ...enums(signatures)].join('\n\n')}\n`;
}
