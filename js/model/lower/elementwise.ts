/** Functions of corresponding elements. A number stands for a scalar of the other operand's dtype. */
import type { Kernels } from '../../module/generated/kernels.js';
import { builder, output } from './builder.js';
import { cast, exact, fitOnHost, toFloat } from './cast.js';
import { type DType, isFloat, isInteger, isWide, RANGES } from './dtypes.js';
import { commonShape, spread } from './host.js';
import { broadcast } from './shapes.js';
import { hostValue, relabel, scalar, type Value } from './value.js';

export type Operand = Value | number;
export type Unary = (x: Value) => Value;
export type Binary = (a: Operand, b: Operand) => Value;

type Names<Signature> = {
  [Name in keyof Kernels<Value>]: Kernels<Value>[Name] extends Signature ? Name : never;
}[keyof Kernels<Value>];
export type UnaryName = Names<Kernels<Value>['Abs']>;
type BinaryName = Names<Kernels<Value>['Add']>;

/** Gives undefined to leave the work to the module. */
type OnHost = (a: number, b: number, dtype: DType) => number | undefined;

const valueOf = (x: Operand, other: Operand): Value =>
  typeof x === 'number' ? scalar((other as Value).dtype, x) : x;

export function unary(name: UnaryName, onHost?: (x: number) => number, dtype?: DType): Unary {
  return (x) => {
    const numbers = onHost && x.known?.map((number) => fitOnHost(onHost(number), dtype ?? x.dtype));
    if (numbers && !numbers.includes(undefined)) {
      return hostValue(dtype ?? x.dtype, x.shape, numbers as number[]);
    }
    const out = output(dtype ?? x.dtype, x.shape);
    (builder.kernels[name] as Kernels<Value>['Abs'])(x, out);
    return out;
  };
}

function evaluate(onHost: OnHost, a: Value, b: Value, shape: readonly number[]) {
  const left = a.known && b.known && spread(a, shape);
  if (!left) return undefined;
  const right = spread(b, shape)!;
  const numbers: number[] = [];
  for (let i = 0; i < left.length; i++) {
    const number = onHost(left[i], right[i], a.dtype);
    if (number === undefined) return undefined;
    numbers.push(number);
  }
  return numbers;
}

export function binary(name: BinaryName, onHost?: OnHost, dtype?: DType): Binary {
  return (left, right) => {
    const a = valueOf(left, right);
    const b = valueOf(right, left);
    const shape = broadcast(a.shape, b.shape);
    const numbers = onHost && evaluate(onHost, a, b, shape);
    if (numbers) return hostValue(dtype ?? a.dtype, shape, numbers);
    const out = output(dtype ?? a.dtype, shape);
    (builder.kernels[name] as Kernels<Value>['Add'])(a, b, out, a.shape, b.shape, shape);
    return out;
  };
}

const isSafe = Number.isSafeInteger;

const rounded =
  (compute: (a: number, b: number) => number): OnHost =>
  (a, b, dtype) => {
    const result = compute(a, b);
    const isExact = isFloat(dtype) || (isSafe(a) && isSafe(b) && isSafe(result));
    return isExact ? fitOnHost(result, dtype) : undefined;
  };

/** One whose integers can overflow. */
function arithmetic(name: BinaryName, compute?: (a: number, b: number) => number): Binary {
  const apply = binary(name, compute && rounded(compute));
  return (a, b) => {
    const result = apply(a, b);
    if (result.known || isFloat(result.dtype)) return result;
    return exact(result, () => apply(toFloat(valueOf(a, b)), toFloat(valueOf(b, a))));
  };
}

/** Whether an integer such as the greatest int64 is too large for the heap, and so for `other`. */
const isFarFrom = (x: Value, other: Value): boolean =>
  isWide(x.dtype) &&
  !other.known &&
  !!x.known?.length &&
  x.known.every((number) => Math.abs(number) >= 2 ** 32);

function comparison(name: BinaryName, holds: (a: number, b: number) => boolean): Binary {
  // Two integers that have been rounded may differ, though they seem not to.
  const isUnsure = (a: number, b: number, dtype: DType) => a === b && isWide(dtype) && !isSafe(a);
  const apply = binary(
    name,
    (a, b, dtype) => (isUnsure(a, b, dtype) ? undefined : +holds(a, b)),
    'bool',
  );
  return (left, right) => {
    const [a, b] = [valueOf(left, right), valueOf(right, left)];
    return isFarFrom(a, b) || isFarFrom(b, a) ? apply(toFloat(a), toFloat(b)) : apply(a, b);
  };
}

export const add = arithmetic('Add', (a, b) => a + b);
export const subtract = arithmetic('Sub', (a, b) => a - b);
export const multiply = arithmetic('Multiply', (a, b) => a * b);
export const prelu = binary('Prelu');
export const bitwiseAnd = binary('BitwiseAnd');

export const equal = comparison('Equal', (a, b) => a === b);
export const notEqual = comparison('NotEqual', (a, b) => a !== b);
export const less = comparison('Less', (a, b) => a < b);
export const lessOrEqual = comparison('LessEqual', (a, b) => a <= b);
export const greater: Binary = (a, b) => less(b, a);
export const greaterOrEqual: Binary = (a, b) => lessOrEqual(b, a);

export const and = binary('LogicalAnd', (a, b) => a & b);
export const or = binary('LogicalOr', (a, b) => a | b);
export const xor = binary('LogicalXor', (a, b) => a ^ b);
export const not = unary('LogicalNot', (x) => 1 - x);

export const floor = unary('Floor', Math.floor);
export const ceil = unary('Ceil', Math.ceil);
export const sqrt = unary('Sqrt', Math.sqrt);
export const reciprocal = unary('Reciprocal', (x) => 1 / x);
export const exp = unary('Exp');
export const log = unary('Log');
export const cos = unary('Cos');
export const tanh = unary('Tanh');
export const sigmoid = unary('Sigmoid');
export const relu = unary('Relu');
export const isNan = unary('IsNan', undefined, 'bool');
export const isFinite = unary('IsFinite', undefined, 'bool');

const negateFloat = unary('Neg', (x) => -x);
const absoluteFloat = unary('Abs', Math.abs);
const squareFloat = unary('Square', (x) => x * x);

export const negate: Unary = (x) => (isFloat(x.dtype) ? negateFloat(x) : subtract(0, x));
export const square: Unary = (x) => (isFloat(x.dtype) ? squareFloat(x) : multiply(x, x));

export function absolute(x: Value): Value {
  const result = absoluteFloat(x);
  return result.known ? result : exact(result, () => toFloat(x));
}

/** A bound such as the greatest int64 says only that there is none. */
function extreme(name: BinaryName, compute: (a: number, b: number) => number, side: 0 | 1): Binary {
  const apply = binary(name, (a, b) => compute(a, b));
  const tame = (x: Value, other: Value): Value => {
    if (!isInteger(x.dtype) || !x.known || other.known) return x;
    const limit = RANGES[x.dtype][side];
    return hostValue(
      x.dtype,
      x.shape,
      x.known.map((number) => compute(number, limit)),
    );
  };
  return (left, right) => {
    const [a, b] = [valueOf(left, right), valueOf(right, left)];
    return apply(tame(a, b), tame(b, a));
  };
}

export const maximum = extreme('Maximum', Math.max, 0);
export const minimum = extreme('Minimum', Math.min, 1);

export function clip(x: Value, low?: Operand, high?: Operand): Value {
  const numberOf = (bound: Operand | undefined, none: number) =>
    typeof bound !== 'object'
      ? (bound ?? none)
      : bound.size === 1
        ? (bound.known?.[0] ?? NaN)
        : NaN;
  const [least, greatest] = [numberOf(low, -Infinity), numberOf(high, Infinity)];
  if (isFloat(x.dtype) && !x.known && least <= greatest) {
    if (least === 0 && greatest === 6) return unary('Relu6')(x);
    const out = output(x.dtype, x.shape);
    builder.kernels.ClipByValue(x, out, least, greatest);
    return out;
  }
  const raised = low === undefined ? x : maximum(x, low);
  return high === undefined ? raised : minimum(raised, high);
}

export function select(condition: Value, ifTrue: Operand, ifFalse: Operand): Value {
  const a = valueOf(ifTrue, ifFalse);
  const b = valueOf(ifFalse, ifTrue);
  const shape = commonShape([condition, a, b]);
  const truths = a.known && b.known && spread(condition, shape);
  if (truths) {
    const [left, right] = [spread(a, shape)!, spread(b, shape)!];
    return hostValue(
      a.dtype,
      shape,
      truths.map((truth, i) => (truth ? left : right)[i]),
    );
  }
  const out = output(a.dtype, shape);
  builder.kernels.Select(condition, a, b, out, condition.shape, a.shape, b.shape, shape);
  return out;
}

const realDivide = binary(
  'RealDiv',
  rounded((a, b) => a / b),
);
export const floorDivide = binary(
  'FloorDiv',
  rounded((a, b) => Math.floor(a / b)),
);

const onIntegers =
  (compute: (a: number, b: number) => number): OnHost =>
  (a, b, dtype) =>
    isFloat(dtype) ? undefined : rounded(compute)(a, b, dtype);

/** With the sign of the divisor. */
export const modulo = binary(
  'Mod',
  onIntegers((a, b) => (a % b) + (Math.sign(a % b) === -Math.sign(b) ? b : 0)),
);

/** The same, but a finite number whose sign is not that of an infinite divisor gives the divisor. */
export function flooredRemainder(a: Value, b: Value): Value {
  const result = modulo(a, b);
  if (!isFloat(a.dtype) || b.known?.every(Number.isFinite)) return result;
  return select(and(isFinite(a), equal(multiply(sign(a), b), -Infinity)), b, result);
}

/** With the sign of the dividend. */
export function remainder(a: Value, b: Value): Value {
  if (!isFloat(a.dtype)) {
    // The least integer has no absolute value.
    const floored = modulo(a, b);
    const differs = and(notEqual(floored, 0), xor(less(a, 0), less(b, 0)));
    return subtract(floored, select(differs, b, 0));
  }
  const size = modulo(absolute(a), absolute(b));
  return select(less(a, 0), negate(size), size);
}

/** A quotient of integers is rounded towards zero. */
export const divide: Binary = (left, right) => {
  const [a, b] = [valueOf(left, right), valueOf(right, left)];
  if (isFloat(a.dtype)) return realDivide(a, b);
  const floored = floorDivide(a, b);
  if (floored.known?.every((number) => number >= 0)) return floored;
  const wasLowered = and(less(floored, 0), notEqual(modulo(a, b), 0));
  return add(floored, cast(wasLowered, a.dtype));
};

const generalPower = arithmetic('Pow');

/** The result has the dtype of `x`, whatever that of the exponent. */
export function power(x: Value, exponent: Value): Value {
  const only = exponent.size === 1 && exponent.rank <= x.rank ? exponent.known?.[0] : undefined;
  if (only === 1) return x;
  if (only === 2) return square(x);
  if (only === 3) return multiply(square(x), x);
  if (isFloat(x.dtype)) return generalPower(x, relabel(toFloat(exponent), x.dtype));
  if (!isFloat(exponent.dtype)) return generalPower(x, relabel(exponent, x.dtype));
  // float32 has not every large integer, so a whole exponent takes the exact route.
  const isWhole = equal(floor(exponent), exponent);
  const whole = generalPower(x, relabel(cast(select(isWhole, exponent, 0), 'int32'), x.dtype));
  return select(isWhole, whole, cast(generalPower(toFloat(x), toFloat(exponent)), x.dtype));
}

export function sign(x: Value): Value {
  const signOf = unary('Sign');
  return isFloat(x.dtype) ? select(isNan(x), x, signOf(x)) : cast(signOf(toFloat(x)), x.dtype);
}
