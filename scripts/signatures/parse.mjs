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
// Anything else in such a header or struct is an error: skipping it would lose an entry point, or
// leave a field unset.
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
const ENUM = String.raw`^enum class (\w+) : int32_t \{([^}]*)\};`;
const STRUCT = String.raw`^struct (\w+) \{\n([^]*?)^\};`;
const ALIAS = String.raw`^using (\w+) =\s+Status\(([^;]*)\);`;
const DECLARATION = String.raw`^(?:Status (\w+)\(([^;]*)\)|(\w+) ([\w,\s]+));`;
const FRAME = String.raw`^(?:#pragma once|#include .*|namespace kernels::api \{|\} *)$`;

/** A member function, or a constant: neither takes an argument. */
const NOT_A_FIELD = /^(?:static constexpr |(?:\[\[\w+\]\] )?[\w:<>, ]+[ *&]+\w+\()/;

const matches = (text, pattern) => [...text.matchAll(new RegExp(pattern, 'gm'))];
const items = (list) => list.split(',').flatMap((item) => item.trim() || []);
const withoutComments = (text) => text.replace(/\/\/.*/g, '');
const prose = (comment) =>
  comment
    .replace(/^\/\/ ?/gm, '')
    .replace(/\s+/g, ' ')
    .trim();

function refuse(place, text, rule) {
  throw new Error(`${place}: cannot understand "${text.trim().replace(/\s+/g, ' ')}": ${rule}`);
}

function readEnum(type, body) {
  const values = items(withoutComments(body)).map((item) => {
    if (!/^k\w+$/.test(item)) refuse(type, item, 'an enumerator is kName, with no value');
    return item.slice(1).toLowerCase();
  });
  return { kind: 'Enum', values };
}

/** Splits a struct's body after each `;` or `}` that is not inside braces. */
function members(body) {
  const found = [''];
  let depth = 0;
  for (const character of withoutComments(body)) {
    if (character === '{') depth++;
    if (character === '}') depth--;
    found[found.length - 1] += character;
    if (depth === 0 && ';}'.includes(character)) found.push('');
  }
  return found.map((member) => member.trim()).filter((member) => member && member !== ';');
}

function readStruct(type, body, types) {
  const all = members(body);
  const fields = all
    .filter((member) => !NOT_A_FIELD.test(member))
    .map((member) => parameter(type, member.replace(/;$/, ''), types));
  const validates = all.some((member) => /\bStatus Validate\(\) const\b/.test(member));
  return { kind: 'Struct', validates, fields };
}

/** Maps each type to its reader. Only those that an entry point takes are read. */
function declaredTypes(text) {
  const readers = (pattern, read) =>
    matches(text, pattern).map(([, type, body]) => [type, (types) => read(type, body, types)]);
  return new Map([...readers(ENUM, readEnum), ...readers(STRUCT, readStruct)]);
}

/** `owner` is the entry point or the struct that has this parameter or field. */
function parameter(owner, declaration, types) {
  const [, type, name] =
    /^(?:const\s+)?(\w+)&?\s+(\w+)$/.exec(declaration) ??
    refuse(owner, declaration, 'write a type and one name, with no default value');
  if (Object.hasOwn(KINDS, type)) {
    const { stage = 2, suffix = '', list = false } = KINDS[type];
    return { name, flatName: name + suffix, type, kind: type, stage, list };
  }
  if (!types.has(type)) refuse(owner, declaration, `no entry point can take a ${type}`);
  return { name, flatName: name, type, stage: 2, ...types.get(type)(types) };
}

/** The parameters with each struct replaced by its fields. A list is still one of them. */
export const flatten = (parameters) =>
  parameters.flatMap((each) => (each.fields ? flatten(each.fields) : each));

function entryPoint(symbol, family, comment, list, types) {
  const name = symbol.replace(/_$/, '');
  const parameters = items(list).map((item) => parameter(name, item, types));
  const stages = flatten(parameters).map((each) => each.stage);
  if (stages.some((stage, i) => stage < stages[i - 1])) {
    throw new Error(`${name}: inputs come first, then outputs, then the rest`);
  }
  return { name, symbol, ...family, description: prose(comment), parameters };
}

function requireUnderstood(path, text) {
  const understood = new RegExp([ENUM, STRUCT, ALIAS, DECLARATION, FRAME].join('|'), 'gm');
  const keepLineBreaks = (match) => match.replace(/.+/g, '');
  const rest = withoutComments(text).replace(understood, keepLineBreaks).split('\n');
  const index = rest.findIndex((line) => line.trim());
  if (index >= 0) refuse(`${path}:${index + 1}`, rest[index], 'it declares no entry point');
}

function entryPoints(path, text, types) {
  requireUnderstood(path, text);
  const family = { family: basename(path, '.h'), familyDescription: prose(text.split('#')[0]) };
  // A comment inside a declaration may hold any character, so only descriptions stay.
  const code = text.replace(/^(?!\/\/).*/gm, withoutComments);
  const aliases = new Map(matches(code, ALIAS).map((match) => match.slice(1)));
  return matches(code, COMMENT + DECLARATION).flatMap(([, comment, name, list, alias, names]) => {
    if (name) return entryPoint(name, family, comment, list, types);
    if (!aliases.has(alias)) refuse(path, `${alias} ${names}`, `${alias} is no alias in this file`);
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
