import { cast, toFloat, widen } from '../../../lower/cast.js';
import type { DType } from '../../../lower/dtypes.js';
import { add, clip, floor, multiply, subtract } from '../../../lower/elementwise.js';
import { quantize } from '../../../lower/quantization.js';
import { op, type Ops } from '../op.js';
import { valuesOf } from '../quantized.js';

export const dtypes: Ops = {
  // It knows nothing of scales.
  CAST: op('any -> set', (node) => {
    node.inputs = [node.codesOf(0)];
    node.givesCodes();
    const [type] = node.outputTypes;
    if (type === 'complex64' || type === 'resource') node.lack(`to ${type}`);
    return ([x]) => cast(x, type as DType);
  }),
  // The values of a quantised tensor are floats already, and a sparse one has been unpacked.
  DEQUANTIZE: op(
    'float -> float32',
    (node) => {
      node.roundInputs();
      const [x] = node.inputs;
      return x!.type === 'float32' ? [x!] : ([halves]) => widen(toFloat(halves));
    },
    { narrow: [0] },
  ),
  DENSIFY: op('T:any -> T', ({ inputs: [x] }) => [x!]),
  QUANTIZE: op('float32 -> set', (node) => {
    const { quantized } = node.outputTensors[0];
    if (!quantized) node.lack(`to ${node.outputTensors[0].type} with no scale`);
    // From one scale to another, it is enough to keep to the new range.
    if (node.inputTensors[0]!.quantized) return ([x]) => x;
    node.givesCodes();
    return ([x]) => quantize(x, valuesOf(quantized!));
  }),
  FAKE_QUANT: op('float32 -> float32', (node) => {
    const { min, max, bits } = node.options('FakeQuant');
    if (!(min < max && bits <= 16)) node.lack(`from ${min} to ${max} in ${bits} bits`);
    const steps = 2 ** bits - 1;
    const scale = Math.fround((max - min) / steps);
    // The range moves so that 0 is one of its values. Halves go upwards.
    const zeroPoint = Math.min(Math.max(Math.round(Math.fround(-min / scale)), 0), steps);
    const [low, high] = [-zeroPoint * scale, (steps - zeroPoint) * scale];
    return ([x]) => {
      const codes = floor(add(multiply(subtract(clip(x, low, high), low), 1 / scale), 0.5));
      return add(multiply(codes, scale), low);
    };
  }),
};
