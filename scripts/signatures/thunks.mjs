// Prints the exported C functions. Each checks its raw arguments, then calls its namesake in cc/api.
import { flatten, parseSignatures } from './parse.mjs';

function rawParameters({ flatName, kind, list }) {
  if (list) return [`int32_t ${flatName}`, `int32_t ${flatName}_length`];
  return `${kind === 'Real' ? 'double' : 'int32_t'} ${flatName}`;
}

function words({ flatName, kind, list }) {
  if (list) return [flatName, `${flatName}_length`];
  return kind === 'Real' ? [`LowWord(${flatName})`, `HighWord(${flatName})`] : flatName;
}

const RANGES = { Int: '', Size: ', 0', Positive: ', 1' };

function checked({ flatName, type, kind, stage, values, fields }) {
  const name = `"${flatName}"`;
  const isTensor = stage < 2;
  if (isTensor) return `{call.Read${kind}(${name}), ${name}}`;
  switch (kind) {
    case 'Shape':
    case 'Ints':
      return `call.Read${kind}(${name})`;
    case 'Real':
      return 'call.ReadReal()';
    case 'Flag':
      return `call.ReadInteger(${name}, 0, 1) != 0`;
    case 'Enum':
      return `static_cast<${type}>(call.ReadInteger(${name}, 0, ${values.length - 1}))`;
    case 'Struct':
      return `{${fields.map(checked).join(', ')}}`;
    default:
      return `call.ReadInteger(${name}${RANGES[kind]})`;
  }
}

/** The entry point Real hides the type of that name. */
const typeOf = ({ type }) => (type === 'Real' ? 'double' : type);

function thunk({ name, symbol, parameters }) {
  const local = (parameter) => `checked_${parameter.name}`;
  const flat = flatten(parameters);
  return [
    `EMSCRIPTEN_KEEPALIVE Status ${name}(${flat.flatMap(rawParameters).join(', ')}) {`,
    `  static constexpr EntryPoint kEntryPoint{"${name}", [](Call& call) {`,
    ...parameters.map((each) => `    const ${typeOf(each)} ${local(each)} = ${checked(each)};`),
    '    RETURN_IF_ERROR(call.Ready());',
    ...parameters
      .filter((each) => each.validates)
      .map((each) => `    RETURN_IF_ERROR(${local(each)}.Validate());`),
    `    return api::${symbol}(${parameters.map(local).join(', ')});`,
    '  }};',
    `  return Invoke(kEntryPoint, {${flat.flatMap(words).join(', ')}});`,
    '}\n',
  ].join('\n');
}

const signatures = parseSignatures(process.argv.slice(2));
const headers = [...new Set(signatures.map(({ family }) => family)), 'support/call'];
console.log(`#include <emscripten/emscripten.h>

${headers.map((header) => `#include "cc/api/${header}.h"`).join('\n')}

namespace kernels::api::exports {
extern "C" {

${signatures.map(thunk).join('\n')}
}
}`);
