import { scaled } from '../../../lower/activations.js';
import { builder, output } from '../../../lower/builder.js';
import { divide, maximum, sqrt, square } from '../../../lower/elementwise.js';
import { logSoftmax, softmax } from '../../../lower/normalize.js';
import { sum } from '../../../lower/reduce.js';
import { axisOf } from '../../../lower/shapes.js';
import { around, type Value } from '../../../lower/value.js';
import { op, type Ops, plain } from '../op.js';

const LEAST_NORM = 1e-6;

const lastAxis = (x: Value): number => axisOf(-1, x.rank);

export const normalization: Ops = {
  SOFTMAX: op('T:float -> T', (node) => {
    const { beta } = node.options('Softmax');
    return ([x]) => softmax(scaled(x, beta), lastAxis(x));
  }),
  LOG_SOFTMAX: plain('T:float -> T', ([x]) => logSoftmax(x, lastAxis(x))),
  L2_NORMALIZATION: op('T:float -> T', (node) => {
    const activate = node.activation(node.options('L2Norm').activation);
    return ([x]) => activate(divide(x, maximum(sqrt(sum(square(x), [lastAxis(x)])), LEAST_NORM)));
  }),
  LOCAL_RESPONSE_NORMALIZATION: op('T:float -> T', (node) => {
    const { radius, bias, alpha, beta } = node.options('LocalResponseNormalization');
    return ([x]) => {
      const [[pixels, depth], out] = [around(x, lastAxis(x)), output(x.dtype, x.shape)];
      builder.kernels.LRN(x, out, pixels, depth, radius, bias, alpha, beta);
      return out;
    };
  }),
};
