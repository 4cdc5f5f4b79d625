/** What a plan takes for granted of objects in JavaScript. Each is checked before every replay. */
import { isSame, reach, sameItems } from './collections.js';
import { isPlainObject } from './trees.js';

/** Whether something is still as it was when this was made. */
export type Assumption = () => boolean;

type Fields = Record<string, unknown>;

export const allOf =
  (assumptions: Assumption[]): Assumption =>
  () =>
    assumptions.every((holds) => holds());

export function sameFields(object: object, keys: string[]): Assumption {
  const values = keys.map((key) => (object as Fields)[key]);
  return () => {
    for (let i = 0; i < keys.length; i++) {
      if (!isSame((object as Fields)[keys[i]], values[i])) return false;
    }
    return true;
  };
}

export function sameArray(array: unknown[]): Assumption {
  const items = array.slice();
  return () => sameItems(array, items);
}

/** Fields that a layer writes anew in each call, before it reads them. */
const SCRATCH = /^(dropoutMask|recurrentDropoutMask|stateSpec)$/;

/** Fields whose contents only serve to build a layer, or to keep its books. */
const BOOKKEEPING =
  /^(\w+Initializer|(in|out)boundNodes|inputSpec|batchInputShape|_\w*[wW]eight(s|Names)|_updates)$/;

/** The rest of a model's fields belong to its training. */
const MODEL_FIELDS = ['model', 'inputs', 'outputs', 'layers'];

const isModel = (part: object): boolean => 'containerNodes' in part;

/** Unlike `sameFields`, it notices a new field: some layers have none for a default. */
function sameObject(object: object): Assumption {
  const values = Object.values(object);
  const isScratch = Object.keys(object).map((key) => SCRATCH.test(key));
  return () => {
    const now = Object.values(object);
    for (let i = 0; i < values.length; i++) {
      if (!isSame(now[i], values[i]) && !isScratch[i]) return false;
    }
    return now.length === values.length;
  };
}

/** Layers, cells, activations and the like all have a class name. */
const hasSettings = (value: unknown): value is object =>
  typeof value === 'object' &&
  value !== null &&
  (Array.isArray(value) || isPlainObject(value) || 'getClassName' in value);

function innerValues(part: object): unknown[] {
  if (Array.isArray(part)) return part;
  return (isModel(part) ? MODEL_FIELDS : Object.keys(part))
    .filter((key) => !SCRATCH.test(key) && !BOOKKEEPING.test(key))
    .map((key) => (part as Fields)[key]);
}

/** Those of `values` that hold settings, and all such objects within them. */
export const partsOf = (values: unknown[]): object[] => [
  ...reach(values.filter(hasSettings), (part) => innerValues(part).filter(hasSettings)),
];

/** That no setting changes in `values`, at any depth. */
export const sameSettings = (values: unknown[]): Assumption[] =>
  partsOf(values).map((part) => {
    if (Array.isArray(part)) return sameArray(part);
    return isModel(part) ? sameFields(part, MODEL_FIELDS) : sameObject(part);
  });
