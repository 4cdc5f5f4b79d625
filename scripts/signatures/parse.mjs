// Reads the entry points' signatures from the headers in cc/api, their one statement.
//
//   // The description.
//   Status Name(Input x, Output out, Size rows, Window2D window);
//
//   using Unary = Status(Input x, Output out);
//   Unary Abs, Neg;
//
// A parameter's type is a key of KINDS, an `enum class`, or a struct with one field on each line.
// An entry point whose name is also a type's is declared with a trailing underscore.
import { readFileSync } from 'node:fs';
import { basename } from 'node:path';

/** `stage` is the order of the calling convention: inputs, outputs, then the rest. */
const KINDS = {
  Input: { stage: 0, suffix: '_id' },
  OptionalInput: { stage: 0, suffix: '_id' },
  Inputs: { stage: 0, suffix: '_ids', list: true },
  Output: { stage: 1, suffix: '_id' },
  ResizedOutput: { stage: 1, suffix: '_id' },
  Outputs: { stage: 1, suffix: '_ids', list: true },
  Shape: { list: true },
  Ints: { list: true },
  Int: {},
  Size: {},
  Positive: {},
  Flag: {},
  Real: {},
};

const COMMENT = String.raw`((?:^//.*\n)*)`;
const matches = (text, pattern) => [...text.matchAll(new RegExp(pattern, 'gm'))];
const items = (list) => list.split(',').flatMap((item) => item.trim() || []);
const withoutComments = (text) => text.replace(/\/\/.*/g, '');
const prose = (comment) =>
  comment
    .replace(/^\/\/ ?/gm, '')
    .replace(/\s+/g, ' ')
    .trim();

function declaredTypes(text) {
  const enums = matches(text, String.raw`^enum class (\w+) : int32_t \{([^}]*)\}`).map(
    ([, type, body]) => [
      type,
      { kind: 'Enum', values: items(withoutComments(body)).map((k) => k.slice(1).toLowerCase()) },
    ],
  );
  const structs = matches(text, String.raw`^struct (\w+) \{\n([^]*?)^\};`).map(([, type, body]) => [
    type,
    {
      kind: 'Struct',
      members: matches(body, String.raw`^  (\w+ \w+);`).map((match) => match[1]),
      validates: body.includes('Status Validate() const'),
    },
  ]);
  return new Map([...enums, ...structs]);
}

function parameter(declaration, types) {
  const [type, name] = declaration.replace(/^const\s+|&/g, '').split(/\s+/);
  if (type in KINDS) {
    const { stage = 2, suffix = '', list = false } = KINDS[type];
    return { name, flatName: name + suffix, type, kind: type, stage, list };
  }
  if (!types.has(type)) throw new Error(`"${declaration}": no entry point can take a ${type}`);
  const { members, ...facts } = types.get(type);
  const fields = members?.map((member) => parameter(member, types));
  return { name, flatName: name, type, stage: 2, ...facts, fields };
}

/** The parameters with each struct replaced by its fields. A list is still one of them. */
export const flatten = (parameters) =>
  parameters.flatMap((each) => (each.fields ? flatten(each.fields) : each));

function entryPoint(symbol, family, comment, list, types) {
  const name = symbol.replace(/_$/, '');
  const parameters = items(withoutComments(list)).map((item) => parameter(item, types));
  const stages = flatten(parameters).map((each) => each.stage);
  if (stages.some((stage, i) => stage < stages[i - 1])) {
    throw new Error(`${name}: inputs come first, then outputs, then the rest`);
  }
  return { name, symbol, ...family, description: prose(comment), parameters };
}

function entryPoints(path, text, types) {
  const family = { family: basename(path, '.h'), familyDescription: prose(text.split('#')[0]) };
  const aliases = new Map(
    matches(text, String.raw`^using (\w+) =\s+Status\(([^;]*)\);`).map((match) => match.slice(1)),
  );
  const declaration = String.raw`^(?:Status (\w+)\(([^;]*)\)|(\w+) ([\w,\s]+));`;
  return matches(text, COMMENT + declaration).flatMap(([, comment, name, list, alias, names]) => {
    if (name) return entryPoint(name, family, comment, list, types);
    if (!aliases.has(alias)) return [];
    return items(names).map((each) => entryPoint(each, family, comment, aliases.get(alias), types));
  });
}

/** `paths` are the headers of cc/api, and those of its support folder and of cc/base for their types. */
export function parseSignatures(paths) {
  const headers = [...paths].sort().map((path) => ({ path, text: readFileSync(path, 'utf8') }));
  const types = declaredTypes(headers.map((header) => header.text).join('\n'));
  return headers
    .filter(({ path }) => /cc\/api\/\w+\.h$/.test(path))
    .flatMap(({ path, text }) => entryPoints(path, text, types));
}
