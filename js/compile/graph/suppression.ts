/** Gives a graph's non-max suppression to our kernel. The converter does it in JavaScript. */
import { image, type Tensor, type Tensor1D, type Tensor2D } from '@tensorflow/tfjs-core';
import type { Node } from './converter.js';

export const isSuppression = ({ op }: Node): boolean => /^NonMaxSuppressionV[2-5]$/.test(op);

/** For a positive number. */
function floatBelow(value: number): number {
  const float = Float32Array.of(value);
  new Int32Array(float.buffer)[0]--;
  return float[0];
}

/** The kernel lets a box that is not finite overlap nothing. In the converter its overlaps are NaN. */
function areFinite(boxes: Tensor): boolean {
  const corners = boxes.dataSync();
  for (let i = 0; i < corners.length; i++) if (!Number.isFinite(corners[i])) return false;
  return true;
}

/** Returns all the results of `node`, or nothing where the kernel cannot match the converter. */
export function suppress(node: Node, inputs: Tensor[]): Tensor[] | undefined {
  const [boxes, scores] = inputs as [Tensor2D, Tensor1D];
  // Any further inputs only order the nodes.
  const numbers = inputs.slice(2, Object.keys(node.inputParams).length);
  const [most, overlap, score, sigma] = numbers.map((input) => input.dataSync()[0]);
  if (!(overlap > 0 && overlap <= 1) || !areFinite(boxes)) return undefined;
  // The converter also drops a box whose overlap equals the threshold, as only the soft kernel does.
  const limits = [most, sigma > 0 ? overlap : floatBelow(overlap), score] as const;
  if (node.op.endsWith('5')) {
    const selected = image.nonMaxSuppressionWithScore(boxes, scores, ...limits, sigma);
    return [selected.selectedIndices, selected.selectedScores];
  }
  if (node.op.endsWith('4')) {
    const pads = Boolean(node.attrParams.padToMaxOutputSize?.value);
    const selected = image.nonMaxSuppressionPadded(boxes, scores, ...limits, pads);
    return [selected.selectedIndices, selected.validOutputs];
  }
  return [image.nonMaxSuppression(boxes, scores, ...limits)];
}
