import * as each from '../../../lower/elementwise.js';
import { list } from '../../../lower/shapes.js';
import { relabel, reshape, scalar, type Value } from '../../../lower/value.js';
import { KEEPS_RANGE, op, type Op, type Ops, plain } from '../op.js';

type Binary = (a: Value, b: Value) => Value;

const unary = (kind: string, apply: each.Unary): Op => plain(`T:${kind} -> T`, ([x]) => apply(x));
const binary = (kind: string, apply: Binary, traits?: Partial<Op>): Op =>
  plain(`T:${kind}, T -> T`, ([a, b]) => apply(a, b), traits);
const comparison = (kind: string, apply: Binary): Op =>
  op(`T:${kind}, T -> bool`, (node) => {
    node.roundInputs();
    return ([a, b]) => apply(a, b);
  });

const fused = (options: 'Add' | 'Sub' | 'Mul' | 'Div', apply: Binary): Op =>
  op('T:number, T -> T', (node) => {
    const activate = node.activation(node.options(options).activation);
    return ([a, b]) => activate(apply(a, b));
  });

const squaredFloatDifference = each.binary('SquaredDifference');

function bitwiseXor(a: Value, b: Value): Value {
  const [left, right] = [relabel(a, 'int32'), relabel(b, 'int32')];
  return relabel(
    each.subtract(each.add(left, right), each.multiply(each.bitwiseAnd(left, right), 2)),
    a.dtype,
  );
}

/** In two steps, since 2^31 is no int32. */
function shiftRight(x: Value, given: Value): Value {
  const bits = each.clip(relabel(given, 'int32'), 0, 31);
  const half = each.floorDivide(bits, 2);
  const shifted = [half, each.subtract(bits, half)].reduce(
    (value, part) => each.floorDivide(value, each.power(scalar('int32', 2), part)),
    relabel(x, 'int32'),
  );
  return relabel(shifted, x.dtype);
}

export const elementwise: Ops = {
  ADD: fused('Add', each.add),
  SUB: fused('Sub', each.subtract),
  MUL: fused('Mul', each.multiply),
  DIV: fused('Div', each.divide),
  ADD_N: plain('T:number, T* -> T', (inputs) => inputs.reduce((a, b) => each.add(a, b))),
  POW: binary('number', each.power),
  FLOOR_DIV: binary('number', each.floorDivide),
  FLOOR_MOD: binary('number', each.flooredRemainder),
  MAXIMUM: binary('number', each.maximum, KEEPS_RANGE),
  MINIMUM: binary('number', each.minimum, KEEPS_RANGE),
  SQUARED_DIFFERENCE: binary('number', (a, b) =>
    a.dtype === 'float32' ? squaredFloatDifference(a, b) : each.square(each.subtract(a, b)),
  ),
  ATAN2: binary('float', each.binary('Atan2')),
  BITWISE_XOR: binary('integer', bitwiseXor),
  RIGHT_SHIFT: binary('integer', shiftRight),
  STABLEHLO_ADD: binary('number', each.add),
  STABLEHLO_MULTIPLY: binary('number', each.multiply),
  STABLEHLO_MAXIMUM: binary('number', each.maximum),
  STABLEHLO_MINIMUM: binary('number', each.minimum),

  ABS: unary('number', each.absolute),
  NEG: unary('number', each.negate),
  SIGN: unary('number', each.sign),
  SQUARE: unary('number', each.square),
  SQRT: unary('float', each.sqrt),
  RSQRT: unary('float', each.unary('Rsqrt')),
  EXP: unary('float', each.exp),
  LOG: unary('float', each.log),
  SIN: unary('float', each.unary('Sin')),
  COS: unary('float', each.cos),
  FLOOR: unary('float', each.floor),
  CEIL: unary('float', each.ceil),
  ROUND: unary('float', each.unary('Round')),

  EQUAL: comparison('any', each.equal),
  NOT_EQUAL: comparison('any', each.notEqual),
  LESS: comparison('number', each.less),
  LESS_EQUAL: comparison('number', each.lessOrEqual),
  GREATER: comparison('number', each.greater),
  GREATER_EQUAL: comparison('number', each.greaterOrEqual),
  LOGICAL_AND: binary('bool', each.and),
  LOGICAL_OR: binary('bool', each.or),
  LOGICAL_NOT: unary('bool', each.not),
  // A vector of conditions goes along the first axis.
  SELECT: plain(
    'bool, T:any, T -> T',
    ([condition, a, b]) => {
      const alongFirst = list(a.rank, (axis) => (axis === 0 ? condition.size : 1));
      return each.select(condition.rank === 1 ? reshape(condition, alongFirst) : condition, a, b);
    },
    KEEPS_RANGE,
  ),
  SELECT_V2: plain(
    'bool, T:any, T -> T',
    ([condition, a, b]) => each.select(condition, a, b),
    KEEPS_RANGE,
  ),
};
