/** The tables of ops. */
import type { Op, Ops } from '../op.js';
import { activations } from './activations.js';
import { control } from './control.js';
import { convolution, transposeWithBias } from './convolution.js';
import { copies } from './copies.js';
import { detection, postProcess } from './detection.js';
import { dtypes } from './dtypes.js';
import { elementwise } from './elementwise.js';
import { generators } from './generators.js';
import { indexing } from './indexing.js';
import { normalization } from './normalization.js';
import { products } from './products.js';
import { recurrent } from './recurrent.js';
import { reductions } from './reductions.js';
import { shapes } from './shapes.js';
import { signal } from './signal.js';

/** By family, as docs/ops.md lists them. */
export const BUILTIN: Record<string, Ops> = {
  Arithmetic: elementwise,
  Activations: activations,
  Conversions: dtypes,
  Shapes: shapes,
  Copies: copies,
  Indexing: indexing,
  Generators: generators,
  'Reductions and searches': { ...reductions, ...detection },
  Products: products,
  'Convolution, pooling and resizing': convolution,
  Normalisation: normalization,
  'Recurrent layers': recurrent,
  Signals: signal,
  'Control flow and variables': control,
};

export const CUSTOM: Ops = {
  Convolution2DTransposeBias: transposeWithBias,
  TFLite_Detection_PostProcess: postProcess,
};

const builtin = new Map(Object.values(BUILTIN).flatMap((ops) => Object.entries(ops)));
const custom = new Map(Object.entries(CUSTOM));

export const findOp = (name: string, isCustom: boolean): Op | undefined =>
  (isCustom ? custom : builtin).get(name);
