// Lays a described call out in the heap, and makes it with raw integers, as a `cwrap` caller would.
const { crc32 } = require('node:zlib');
const { DTYPES, bytesOf, createTensor, sameBytes, tensorOf } = require('./tensors.cjs');

const GUARD = tensorOf(DTYPES.int32, 16, [0x5a5a5a5a]);

/** Stands for some bytes. A spoiled call may make gigabytes of them, which take seconds to copy. */
const imprintOf = (bytes) =>
  bytes.length < 2 ** 24 ? bytes.slice() : Buffer.from(`${bytes.length} ${crc32(bytes)}`);

/**
 * An argument is a number, a tensor, or `{items}` of either. Spoiled ones may instead be `{id}`,
 * `{freed: tensor}` or `{sameAs: parameter index}`, and a list may override `address` or `length`.
 */
class StagedCall {
  /** Every tensor made, as `{id, name, bytes, role}`. A guard comes after each of the others. */
  tensors = [];
  #raw = [];
  #firstIds = [];

  constructor(wasm, { entryPoint, args }) {
    this.wasm = wasm;
    this.name = entryPoint.name;
    entryPoint.parameters.forEach((parameter, index) => {
      const argument = args[index];
      const values = (argument.items ?? [argument]).map((each) => this.#rawValue(each, parameter));
      this.#firstIds[index] = values[0];
      if (!parameter.list) return this.#raw.push(values[0]);
      const list = this.#add(
        tensorOf(DTYPES.int32, values.length, values),
        parameter.flatName,
        'list',
      );
      this.#raw.push(argument.address ?? wasm._tensor_data(list), argument.length ?? values.length);
    });
  }

  withRole(role) {
    return this.tensors.filter((tensor) => tensor.role === role);
  }

  /** Returns the status, the message, the outputs, and the names of the tensors that changed. */
  run(outputByte = 0) {
    const { wasm } = this;
    for (const { id } of this.withRole('output')) bytesOf(wasm, id).fill(outputByte);
    const before = this.tensors.map(({ id }) => imprintOf(bytesOf(wasm, id)));
    const status = wasm[`_${this.name}`](...this.#raw);
    return {
      status,
      message: status === 0 ? '' : wasm.cwrap('last_error', 'string')(),
      outputs: this.withRole('output').map(({ id }) => imprintOf(bytesOf(wasm, id))),
      changed: this.tensors.filter(
        ({ id }, i) => !sameBytes(imprintOf(bytesOf(wasm, id)), before[i]),
      ),
    };
  }

  dispose() {
    for (const { id } of this.tensors) this.wasm._dispose_tensor(id);
  }

  #rawValue(value, { isTensor, isOutput, flatName }) {
    if (!isTensor) return value;
    if ('sameAs' in value) return this.#firstIds[value.sameAs];
    if (!value.freed) return value.id ?? this.#add(value, flatName, isOutput ? 'output' : 'input');
    const id = createTensor(this.wasm, value.freed);
    this.wasm._dispose_tensor(id);
    return id;
  }

  #add(tensor, name, role) {
    const id = createTensor(this.wasm, tensor);
    const guard = { id: createTensor(this.wasm, GUARD), name: `the tensor after ${name}` };
    this.tensors.push({ id, name, role }, guard);
    return id;
  }
}

/** Stages `call`, passes it to `use`, and frees it. */
function withStaged(wasm, call, use) {
  const staged = new StagedCall(wasm, call);
  try {
    return use(staged);
  } finally {
    staged.dispose();
  }
}

const sameOutputs = (a, b) => a.outputs.every((imprint, i) => sameBytes(imprint, b.outputs[i]));

module.exports = { sameOutputs, withStaged };
