// Prints the exported C functions. Each checks its raw arguments, then calls its namesake in cc/api.
import { flatten, parseSignatures } from './parse.mjs';

function rawParameters({ flatName, kind, list }) {
  if (list) return [`uintptr_t ${flatName}`, `int32_t ${flatName}_length`];
  return `${kind === 'Real' ? 'double' : 'int32_t'} ${flatName}`;
}

function checked({ flatName, type, kind, values, fields }) {
  const named = `"${flatName}", ${flatName}`;
  switch (kind) {
    case 'Input':
    case 'OptionalInput':
    case 'Output':
      return `{call.Read${kind}(${named}), "${flatName}"}`;
    case 'ResizedOutput':
      return `{call.ReadOutput(${named}), "${flatName}"}`;
    case 'Inputs':
    case 'Outputs':
      return `{call.Read${kind}(${named}, ${flatName}_length), "${flatName}"}`;
    case 'Shape':
    case 'Ints':
      return `call.Read${kind}(${named}, ${flatName}_length)`;
    case 'Size':
      return `call.ReadInteger(${named}, 0)`;
    case 'Positive':
      return `call.ReadInteger(${named}, 1)`;
    case 'Flag':
      return `call.ReadInteger(${named}, 0, 1) != 0`;
    case 'Enum':
      return `static_cast<${type}>(call.ReadInteger(${named}, 0, ${values.length - 1}))`;
    case 'Struct':
      return `{${fields.map(checked).join(', ')}}`;
    default:
      return flatName;
  }
}

/** The entry point Real hides the type of that name. */
const typeOf = ({ type }) => (type === 'Real' ? 'double' : type);

function thunk({ name, symbol, parameters }) {
  const local = (parameter) => `checked_${parameter.name}`;
  return [
    `EMSCRIPTEN_KEEPALIVE Status ${name}(${flatten(parameters).flatMap(rawParameters).join(', ')}) {`,
    `  Call call("${name}");`,
    ...parameters.map((each) => `  const ${typeOf(each)} ${local(each)} = ${checked(each)};`),
    '  if (call.refused()) return call.status();',
    ...parameters
      .filter((each) => each.validates)
      .map((each) => `  RETURN_IF_ERROR(${local(each)}.Validate());`),
    `  return api::${symbol}(${parameters.map(local).join(', ')});`,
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
