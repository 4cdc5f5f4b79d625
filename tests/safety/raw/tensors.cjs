// Tensors of the bare module. Outside it, one is described by `{dtype, count, bytes}`.
const DTYPES = {
  float32: 0,
  int32: 1,
  bool: 2,
  complex64: 4,
  int8: 5,
  uint8: 6,
  float16: 7,
  int64: 8,
};
const ELEMENT_BYTES = { 0: 4, 1: 4, 2: 1, 4: 8, 5: 1, 6: 1, 7: 2, 8: 8 };

const heapBytes = (wasm, address, length) =>
  new Uint8Array(wasm.wasmMemory.buffer, address >>> 0, length);

const bytesOf = (wasm, id) =>
  heapBytes(
    wasm,
    wasm._tensor_data(id),
    wasm._tensor_count(id) * ELEMENT_BYTES[wasm._tensor_dtype(id)],
  );

const readTensor = (wasm, id) => ({
  dtype: wasm._tensor_dtype(id),
  count: wasm._tensor_count(id),
  bytes: bytesOf(wasm, id).slice(),
});

function createTensor(wasm, { dtype, count, bytes }) {
  const id = wasm._create_tensor(dtype, count);
  bytesOf(wasm, id).set(bytes);
  return id;
}

/** A float16 is seen as its bits, and an int64 as two words. */
const ARRAYS = {
  0: Float32Array,
  1: Int32Array,
  2: Uint8Array,
  4: Float32Array,
  5: Int8Array,
  6: Uint8Array,
  7: Uint16Array,
  8: Int32Array,
};

const valuesOf = ({ dtype, bytes }) => new ARRAYS[dtype](bytes.buffer);

/** A tensor whose values repeat `values`, converted to its dtype. */
function tensorOf(dtype, count, values) {
  const tensor = { dtype, count, bytes: new Uint8Array(count * ELEMENT_BYTES[dtype]) };
  const converted = valuesOf(tensor);
  for (let i = 0; i < converted.length; i++) {
    const value = values[i % values.length] ?? 0;
    converted[i] = dtype === DTYPES.bool ? value !== 0 : value;
  }
  return tensor;
}

const negated = (tensor) =>
  tensorOf(
    tensor.dtype,
    tensor.count,
    valuesOf(tensor).map((value) => -value),
  );

const sameBytes = (a, b) => Buffer.compare(a, b) === 0;

module.exports = {
  DTYPES,
  bytesOf,
  createTensor,
  heapBytes,
  negated,
  readTensor,
  sameBytes,
  tensorOf,
  valuesOf,
};
