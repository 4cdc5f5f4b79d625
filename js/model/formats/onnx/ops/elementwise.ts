import { cast, exact } from '../../../lower/cast.js';
import { isFloat } from '../../../lower/dtypes.js';
import * as each from '../../../lower/elementwise.js';
import { relabel, type Value } from '../../../lower/value.js';
import { MOVES, op, type Op, type Ops, plain } from '../op.js';

const unary = (kind: string, apply: each.Unary): Op => plain(`T:${kind} -> T`, ([x]) => apply(x));
const ofFloats = (name: each.UnaryName): Op => unary('float', each.unary(name));

const binary = (kind: string, apply: (a: Value, b: Value) => Value, gives = 'T'): Op =>
  plain(`T:${kind}, T -> ${gives}`, ([a, b]) => apply(a, b));

const folded = (inputs: Value[], apply: each.Binary): Value => inputs.reduce((a, b) => apply(a, b));
const variadic = (apply: each.Binary): Op =>
  plain('T:number, T* -> T', (inputs) => folded(inputs, apply));

/** A function of the bits of int32s that gives one within their own dtype. */
const bitwise = (apply: (a: Value, b: Value) => Value): Op =>
  binary('integer', (a, b) => relabel(apply(relabel(a, 'int32'), relabel(b, 'int32')), a.dtype));

const bitwiseOr = (a: Value, b: Value): Value =>
  each.subtract(each.add(a, b), each.bitwiseAnd(a, b));

const roundsFloats = (round: each.Unary): Op =>
  unary('number', (x) => (isFloat(x.dtype) ? round(x) : x));

export const elementwise: Ops = {
  Add: binary('number', each.add),
  Sub: binary('number', each.subtract),
  Mul: binary('number', each.multiply),
  Div: binary('number', each.divide),
  Pow: plain('T:number, number -> T', ([x, exponent]) => each.power(x, exponent)),
  Mod: op('T:number, T -> T', (node) => {
    const apply = node.flag('fmod') ? each.remainder : each.flooredRemainder;
    return ([a, b]) => apply(a, b);
  }),
  Max: variadic(each.maximum),
  Min: variadic(each.minimum),
  Sum: variadic(each.add),
  Mean: plain('T:float, T* -> T', (inputs) => each.divide(folded(inputs, each.add), inputs.length)),

  Abs: unary('number', each.absolute),
  Neg: unary('number', each.negate),
  Sign: unary('number', each.sign),
  Ceil: roundsFloats(each.ceil),
  Floor: roundsFloats(each.floor),
  Round: roundsFloats(each.unary('Round')),
  Reciprocal: unary('float', each.reciprocal),
  Sqrt: unary('float', each.sqrt),
  ...Object.fromEntries(
    (
      [
        'Exp',
        'Expm1',
        'Log',
        'Log1p',
        'Erf',
        'Sin',
        'Cos',
        'Tan',
        'Asin',
        'Acos',
        'Atan',
        'Sinh',
        'Cosh',
        'Asinh',
        'Acosh',
        'Atanh',
      ] as const
    ).map((name) => [name, ofFloats(name)]),
  ),

  Equal: binary('any', each.equal, 'bool'),
  Less: binary('number', each.less, 'bool'),
  LessOrEqual: binary('number', each.lessOrEqual, 'bool'),
  Greater: binary('number', each.greater, 'bool'),
  GreaterOrEqual: binary('number', each.greaterOrEqual, 'bool'),
  IsNaN: plain('float -> bool', ([x]) => each.isNan(x)),
  IsInf: op('float -> bool', (node) => {
    const [low, high] = ['detect_negative', 'detect_positive'].map((name) =>
      node.flag(name, true) ? Infinity : NaN,
    );
    return ([x]) => each.or(each.equal(x, -low), each.equal(x, high));
  }),
  And: binary('bool', each.and),
  Or: binary('bool', each.or),
  Xor: binary('bool', each.xor),
  Not: unary('bool', each.not),
  Where: plain('bool, T:any, T -> T', ([condition, a, b]) => each.select(condition, a, b)),

  BitwiseAnd: bitwise(each.bitwiseAnd),
  BitwiseOr: bitwise(bitwiseOr),
  BitwiseXor: bitwise((a, b) => each.subtract(bitwiseOr(a, b), each.bitwiseAnd(a, b))),
  BitwiseNot: unary('integer', (x) =>
    exact(relabel(each.subtract(-1, relabel(x, 'int32')), x.dtype)),
  ),

  Cast: op(
    'any -> set',
    (node) => {
      const dtype = node.dtype('to');
      node.gives(dtype);
      // These are for floats of eight bits.
      node.ignore('saturate', 'round_mode');
      return ([x]) => cast(x, dtype);
    },
    MOVES,
  ),
  CastLike: op(
    'any, T:any -> T',
    (node) => {
      node.ignore('saturate', 'round_mode');
      return ([x, like]) => cast(x, like.dtype);
    },
    { narrow: 'all' },
  ),
};
