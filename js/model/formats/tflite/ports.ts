/** The inputs and outputs of a model, as its users see them. */
import type { DType, Port } from '../../types.js';
import type { Lacks } from '../lacks.js';
import type { Alias, Tensor } from './schema.js';

function namesOf(tensors: readonly Tensor[], aliases: readonly Alias[], kind: string): string[] {
  // A tensor that is listed twice may have two.
  const unused = new Map<Tensor, string[]>();
  for (const { name, tensor } of aliases.slice().reverse())
    (unused.get(tensor) ?? unused.set(tensor, []).get(tensor)!).push(name);
  const names = new Set<string>();
  for (const tensor of tensors) {
    let name = unused.get(tensor)?.pop() || tensor.name || `${kind}_${names.size}`;
    while (names.has(name)) name += `_${names.size}`;
    names.add(name);
  }
  return [...names];
}

/** `isRankOpen` says what a tensor with no sizes is that does not claim to be a scalar. */
export function portsOf(
  kind: 'input' | 'output',
  tensors: readonly Tensor[],
  aliases: readonly Alias[],
  isRankOpen: boolean,
  lacks: Lacks,
): Port[] {
  return namesOf(tensors, aliases, kind).map((name, i) => {
    const { type, signature, hasRank, quantized } = tensors[i];
    const lack = (what: string) => lacks.add(`${kind}s ${what}`, `"${name}"`);
    if (type === 'complex64' || type === 'resource') lack(`of ${type}`);
    const isAnyShape = signature.length === 0 && !hasRank && isRankOpen;
    const shape = isAnyShape ? undefined : signature.map((size) => (size < 0 ? '' : size));
    const port = { name, dtype: type as DType, shape };
    if (!quantized) return port;
    if (quantized.scales.length > 1) lack('that are quantised by channel');
    return { ...port, scale: quantized.scales[0], zeroPoint: quantized.zeroPoints[0] };
  });
}
