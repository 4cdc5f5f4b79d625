/** ONNX has its channels first, and the kernels last. A pass cancels the transposes between them. */
import { moveAxis } from '../../../lower/copy.js';
import type { Value } from '../../../lower/value.js';

export const channelsLast = (x: Value): Value => moveAxis(x, 1, -1);
export const channelsFirst = (x: Value): Value => moveAxis(x, -1, 1);
