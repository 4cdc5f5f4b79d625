import { readScalar } from '../../../lower/builder.js';
import { cast } from '../../../lower/cast.js';
import { multiply } from '../../../lower/elementwise.js';
import { cosineWindow } from '../../../lower/generate.js';
import { axisOf, requireRank } from '../../../lower/shapes.js';
import { fourier, frames } from '../../../lower/signal.js';
import { reshape } from '../../../lower/value.js';
import { type NodeView, op, type Op, type Ops } from '../op.js';

const window = (weightsOf: (node: NodeView) => number[]): Op =>
  op('index -> set', (node) => {
    const [dtype, isPeriodic, weights] = [
      node.dtype('output_datatype', 'float32'),
      node.flag('periodic', true),
      weightsOf(node),
    ];
    if (dtype === 'float64') node.lack('of float64');
    node.gives(dtype);
    return ([given]) => {
      const size = readScalar(given);
      return cast(cosineWindow(size, isPeriodic ? size : size - 1, weights), dtype);
    };
  });

export const signal: Ops = {
  DFT: op('T:float, index?, int64? -> T', (node) => {
    const [inverse, oneSided] = [node.flag('inverse'), node.flag('onesided')];
    const listed = node.opset < 20 ? node.int('axis', 1) : -2;
    return ([x, givenLength, givenAxis]) => {
      const axis = axisOf(givenAxis ? readScalar(givenAxis) : listed, x.rank);
      const length = givenLength
        ? readScalar(givenLength)
        : inverse && oneSided
          ? 2 * (x.shape[axis] - 1)
          : x.shape[axis];
      return fourier(x, { axis, length, inverse, oneSided });
    };
  }),
  STFT: op('T:float, index, T?, index? -> T', (node) => {
    const oneSided = node.flag('onesided', true);
    return ([given, step, weights, givenLength]) => {
      // PyTorch's exporters leave out the axis of a real signal's one part.
      requireRank('the signal', given.shape, 2, 3);
      const length = givenLength ? readScalar(givenLength) : (weights?.size ?? given.shape[1]);
      const stride = readScalar(step);
      const cut = frames(
        given.rank === 2 ? reshape(given, [...given.shape, 1]) : given,
        length,
        stride,
      );
      return fourier(weights ? multiply(cut, reshape(weights, [length, 1])) : cut, {
        axis: 2,
        length,
        inverse: false,
        oneSided,
      });
    };
  }),
  HannWindow: window(() => [0.5, -0.5]),
  HammingWindow: window((node) =>
    node.opset < 29 ? [25 / 46, -21 / 46] : [node.float('alpha', 0.54), -node.float('beta', 0.46)],
  ),
  BlackmanWindow: window(() => [0.42, -0.5, 0.08]),
};
