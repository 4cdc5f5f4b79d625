/** Checks a node's dtypes against its op's signature, and works out those of its outputs. */
import { type DType, isFloat, isInteger } from '../lower/dtypes.js';

const KINDS: Record<string, (dtype: DType) => boolean> = {
  any: () => true,
  number: (dtype) => dtype !== 'bool',
  float: isFloat,
  integer: isInteger,
  byte: (dtype) => dtype === 'int8' || dtype === 'uint8',
  index: (dtype) => dtype === 'int32' || dtype === 'int64',
};

interface Operand {
  letter?: string;
  kind?: string;
  arity: string;
}

const parsed = new Map<string, Operand[][]>();

function parse(signature: string): Operand[][] {
  const operandsOf = (side: string) =>
    Array.from(side.matchAll(/(?=\w)([A-Z])?:?(\w+)?([?*]?)/g), ([, letter, kind, arity]) => ({
      letter,
      kind,
      arity,
    }));
  return (
    parsed.get(signature) ??
    parsed.set(signature, signature.split('->').map(operandsOf)).get(signature)!
  );
}

const operandAt = (operands: Operand[], index: number): Operand | undefined =>
  operands[index] ??
  (operands[operands.length - 1]?.arity === '*' ? operands[operands.length - 1] : undefined);

export interface Given {
  isPresent: boolean;
  /** Undefined if it is absent, or comes from a node that has been refused. */
  dtype: DType | undefined;
}

/** Returns the dtype of each output, or 'set' where the op says itself. */
export function matchSignature(
  signature: string,
  inputs: readonly Given[],
  outputNames: readonly string[],
  lack: (what: string) => void,
): (DType | 'set' | undefined)[] {
  const [taken, given] = parse(signature);
  const letters = new Map<string, DType>();
  for (let i = 0; i < Math.max(inputs.length, taken.length); i++) {
    const operand = operandAt(taken, i);
    const { isPresent, dtype } = inputs[i] ?? {};
    if (!isPresent) {
      if (operand?.arity === '' || (operand?.arity === '*' && i < inputs.length))
        lack(`without its input ${i}`);
    } else if (!operand) {
      lack(`with its input ${i}`);
    } else if (dtype) {
      const { letter, kind } = operand;
      const bound = letter && letters.get(letter);
      if (bound && bound !== dtype) lack(`of both ${bound} and ${dtype}`);
      if (kind && !(KINDS[kind]?.(dtype) ?? kind === dtype))
        lack(`with ${dtype} as its input ${i}`);
      if (letter) letters.set(letter, dtype);
    }
  }
  return outputNames.map((name, i) => {
    const operand = operandAt(given, i);
    if (name && (!operand || operand.kind === 'none')) lack(`with its output ${i}`);
    return operand?.letter
      ? letters.get(operand.letter)
      : operand?.kind === 'none'
        ? undefined
        : (operand?.kind as DType | 'set');
  });
}
