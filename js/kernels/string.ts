/** Kernels on strings, which stay in JavaScript as UTF-8 bytes. */
import * as tf from '@tensorflow/tfjs-core';
import type { BackendWasm } from '../backend/backend.js';
import { kernel } from './support/kernel.js';

type Bytes = Uint8Array;

function readStrings(backend: BackendWasm, name: string, x: tf.TensorInfo): Bytes[] {
  if (x.dtype !== 'string') throw new Error(`${name} must be of datatype string, not ${x.dtype}`);
  return backend.readSync(x.dataId) as Bytes[];
}

const strings = (backend: BackendWasm, values: Bytes[], shape = [values.length]): tf.TensorInfo =>
  backend.makeOutput(shape, 'string', undefined, values);

const ints = (backend: BackendWasm, values: number[], shape = [values.length]): tf.TensorInfo =>
  backend.makeOutput(shape, 'int32', undefined, new Int32Array(values));

function join(parts: Bytes[], separator: Bytes): Bytes {
  const length = parts.reduce((sum, part) => sum + part.length + separator.length, 0);
  const joined = new Uint8Array(length - separator.length);
  let end = 0;
  parts.forEach((part, i) => {
    if (i > 0) joined.set(separator, end - separator.length);
    joined.set(part, end);
    end += part.length + separator.length;
  });
  return joined;
}

function requireSplits(splits: Int32Array, size: number): void {
  splits.forEach((split, i) => {
    if (i === 0 && split !== 0) throw new Error(`First split value must be 0, got ${split}`);
    if (split < splits[i - 1] || split > size) {
      throw new Error(`Invalid split value ${split}, must be in [${splits[i - 1]}, ${size}]`);
    }
    if (i === splits.length - 1 && split !== size) {
      throw new Error(`Last split value must be data size. Expected ${size}, got ${split}`);
    }
  });
}

function nGramsOf(tokens: Bytes[], attrs: tf.StringNGramsAttrs, marks: Bytes[]): Bytes[] {
  const { nGramWidths, padWidth, preserveShortSequences } = attrs;
  const [separator, leftPad, rightPad] = marks;
  const padded = (count: number): Bytes[] => [
    ...Array<Bytes>(count).fill(leftPad),
    ...tokens,
    ...Array<Bytes>(count).fill(rightPad),
  ];
  const nGrams = nGramWidths.flatMap((width) => {
    const all = padded(padWidth < 0 ? width - 1 : Math.min(padWidth, width - 1));
    const length = Math.max(0, all.length - width + 1);
    return Array.from({ length }, (_, i) => join(all.slice(i, i + width), separator));
  });
  const keepsWhole = preserveShortSequences && nGrams.length === 0 && tokens.length > 0;
  return keepsWhole ? [join(padded(Math.max(padWidth, 0)), separator)] : nGrams;
}

kernel<tf.StringNGramsInputs, tf.StringNGramsAttrs>(
  tf.StringNGrams,
  (backend, { data, dataSplits }, attrs) => {
    const tokens = readStrings(backend, 'Data', data);
    const splits = backend.readSync(dataSplits.dataId) as Int32Array;
    requireSplits(splits, tokens.length);
    if (!attrs.nGramWidths.every((width) => Number.isInteger(width) && width > 0)) {
      throw new Error(
        `StringNGrams: nGramWidths is ${attrs.nGramWidths}, but takes positive integers`,
      );
    }
    const marks = [attrs.separator, attrs.leftPad, attrs.rightPad].map((text) =>
      tf.util.encodeString(text),
    );
    const nGrams: Bytes[] = [];
    const ends = Array.from(splits, (end, i) => {
      if (i === 0 || tokens.length === 0) return 0;
      for (const one of nGramsOf(tokens.slice(splits[i - 1], end), attrs, marks)) nGrams.push(one);
      return nGrams.length;
    });
    return [strings(backend, nGrams), ints(backend, ends, dataSplits.shape)];
  },
);

type Splitter = (text: Bytes, tokens: Bytes[]) => void;

const splitBytes: Splitter = (text, tokens) => {
  for (let i = 0; i < text.length; i++) tokens.push(text.subarray(i, i + 1));
};

/** Cuts at each byte that is among the `delimiters`. */
function splitterAt(delimiters: Bytes, skipEmpty: boolean): Splitter {
  const isDelimiter = new Uint8Array(256);
  for (const byte of delimiters) isDelimiter[byte] = 1;
  return (text, tokens) => {
    if (text.length === 0) return;
    for (let start = 0, end = 0; end <= text.length; end++) {
      if (end < text.length && !isDelimiter[text[end]]) continue;
      if (end > start || !skipEmpty) tokens.push(text.subarray(start, end));
      start = end + 1;
    }
  };
}

kernel<tf.StringSplitInputs, tf.StringSplitAttrs>(
  tf.StringSplit,
  (backend, { input, delimiter }, { skipEmpty }) => {
    const [delimiters] = readStrings(backend, 'Delimiter', delimiter);
    const texts = readStrings(backend, 'Input', input);
    const tokens: Bytes[] = [];
    const split = delimiters.length > 0 ? splitterAt(delimiters, skipEmpty) : splitBytes;
    const counts = texts.map((text) => {
      const first = tokens.length;
      split(text, tokens);
      return tokens.length - first;
    });
    const indices = new Int32Array(2 * tokens.length);
    for (let row = 0, at = 0; row < counts.length; row++) {
      for (let i = 0; i < counts[row]; i++) {
        indices[at++] = row;
        indices[at++] = i;
      }
    }
    const width = counts.reduce((most, count) => Math.max(most, count), 0);
    return [
      backend.makeOutput([tokens.length, 2], 'int32', undefined, indices),
      strings(backend, tokens),
      ints(backend, [texts.length, width]),
    ];
  },
);

kernel<tf.StringToHashBucketFastInputs, tf.StringToHashBucketFastAttrs>(
  tf.StringToHashBucketFast,
  (backend, { input }, { numBuckets }) => {
    if (!(Number.isSafeInteger(numBuckets) && numBuckets > 0)) {
      throw new Error(
        `StringToHashBucketFast: numBuckets is ${numBuckets}, but takes a positive integer`,
      );
    }
    const buckets = readStrings(backend, 'Input', input).map((text) =>
      tf.util.fingerPrint64(text).modulo(numBuckets).getLowBitsUnsigned(),
    );
    return ints(backend, buckets, input.shape);
  },
);

kernel<tf.StaticRegexReplaceInputs, tf.StaticRegexReplaceAttrs>(
  'StaticRegexReplace',
  (backend, { x }, { pattern, rewrite, replaceGlobal }) => {
    const expression = new RegExp(pattern, replaceGlobal ? 'g' : '');
    const replaced = readStrings(backend, 'Input', x).map((text) =>
      tf.util.encodeString(tf.util.decodeString(text).replace(expression, rewrite)),
    );
    return strings(backend, replaced, x.shape);
  },
);
