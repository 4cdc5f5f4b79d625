// Makes the TypeScript bindings: one method for each entry point, with typed, checked arguments.
import { flatten } from './parse.mjs';

const camelCase = (name) => name.replace(/_(\w)/g, (_, letter) => letter.toUpperCase());

const TYPES = {
  Input: 'T',
  OptionalInput: 'T | null | undefined',
  Inputs: 'readonly T[]',
  Output: 'T',
  ResizedOutput: 'T',
  Outputs: 'readonly T[]',
  Shape: 'ArrayLike<number>',
  Ints: 'ArrayLike<number>',
  Flag: 'boolean',
};

function declare({ name, type, kind }) {
  const declared = kind === 'Enum' || kind === 'Struct' ? type : (TYPES[kind] ?? 'number');
  return `${camelCase(name)}: ${declared}`;
}

function rawArguments(parameter, owner = '') {
  const { name, flatName, type, kind, fields } = parameter;
  const value = owner + camelCase(name);
  const named = `'${flatName}', ${value}`;
  switch (kind) {
    case 'Input':
    case 'Output':
    case 'ResizedOutput':
      return `call.tensor(${named})`;
    case 'OptionalInput':
      return `call.optionalTensor(${named})`;
    case 'Inputs':
    case 'Outputs':
      return [`call.tensors(${named})`, `${value}.length`];
    case 'Shape':
    case 'Ints':
      return [`call.list(${named})`, `${value}.length`];
    case 'Flag':
      return `${value} ? 1 : 0`;
    case 'Real':
      return `call.real(${named})`;
    case 'Enum':
      return `call.choice(${named}, ${type}Names)`;
    case 'Struct':
      return fields.flatMap((field) => rawArguments(field, `${value}.`));
    default:
      return `call.integer(${named})`;
  }
}

function typeDeclarations(parameters) {
  return parameters.flatMap(({ type, values, fields }) => {
    if (values) {
      return `export const ${type}Names = ${JSON.stringify(values)} as const;
export type ${type} = (typeof ${type}Names)[number];`;
    }
    if (!fields) return [];
    const members = fields.map((field) => `  ${declare(field)};\n`).join('');
    const keys = fields.map(({ name, kind }) => `${camelCase(name)}: ${kind !== 'Flag'}`);
    return [
      ...typeDeclarations(fields),
      `export interface ${type} {\n${members}}`,
      `const ${type}Keys = { ${keys.join(', ')} };`,
    ];
  });
}

function keyChecks(kernel, parameters, owner = '') {
  return parameters.flatMap(({ name, type, fields }) => {
    if (!fields) return [];
    const value = owner + camelCase(name);
    const check = `call.checkKeys?.('${kernel}: ${value}', ${value}, ${type}Keys);\n      `;
    return [check, ...keyChecks(kernel, fields, `${value}.`)];
  });
}

const method = ({ name, description, parameters }) => `    /** ${description} */
    ${name}(${parameters.map(declare).join(', ')}): void {
      ${keyChecks(name, parameters).join('')}call.begin('${name}');
      call.end(wasm._${name}(${parameters.flatMap((each) => rawArguments(each)).join(', ')}));
    },`;

function rawExport({ name, parameters }) {
  const names = flatten(parameters).flatMap(({ flatName, list }) =>
    list ? [flatName, `${flatName}_length`] : flatName,
  );
  return `  _${name}(${names.map((each) => `${each}: number`).join(', ')}): number;`;
}

export const bindings = (signatures) => `// Generated from the headers in cc/api.
import type { Marshaller } from '../marshaller.js';

${[...new Set(typeDeclarations(signatures.flatMap((each) => each.parameters)))].join('\n')}

export interface KernelExports {
${signatures.map(rawExport).join('\n')}
}

export function bindKernels<T>(wasm: KernelExports, call: Marshaller<T>) {
  return {
${signatures.map(method).join('\n')}
  };
}

export type Kernels<T> = ReturnType<typeof bindKernels<T>>;
`;
