/** The table of ops, by domain. */
import type { Op, Ops } from '../op.js';
import { activations } from './activations.js';
import { attention } from './attention.js';
import { control } from './control.js';
import { convolution } from './convolution.js';
import { copies } from './copies.js';
import { elementwise } from './elementwise.js';
import { generators } from './generators.js';
import { images } from './images.js';
import { indexing } from './indexing.js';
import { microsoft } from './microsoft.js';
import { microsoftAttention } from './microsoft-attention.js';
import { normalization } from './normalization.js';
import { products } from './products.js';
import { microsoftQuantized, qdq, quantized } from './quantized.js';
import { recurrent } from './recurrent.js';
import { reductions } from './reductions.js';
import { resize } from './resize.js';
import { search } from './search.js';
import { sequences } from './sequences.js';
import { shapes } from './shapes.js';
import { signal } from './signal.js';

/** By family, as docs/ops.md lists them. */
export const STANDARD: Record<string, Ops> = {
  Arithmetic: elementwise,
  Activations: activations,
  Shapes: shapes,
  Copies: copies,
  Indexing: indexing,
  Generators: generators,
  Reductions: reductions,
  Searches: search,
  Products: products,
  'Convolution and pooling': convolution,
  Quantisation: quantized,
  Images: { ...resize, ...images },
  Normalisation: normalization,
  Attention: attention,
  'Recurrent layers': recurrent,
  Signals: signal,
  'Control flow': control,
  Sequences: sequences,
};

export const MICROSOFT: Ops = { ...microsoft, ...microsoftAttention, ...microsoftQuantized };

const byName = (families: Ops[]) => new Map(families.flatMap((ops) => Object.entries(ops)));

const DOMAINS = new Map([
  ['', byName(Object.values(STANDARD))],
  ['com.microsoft', byName([MICROSOFT])],
  ['qdq', byName([qdq])],
]);

export const findOp = (domain: string, name: string): Op | undefined =>
  DOMAINS.get(domain)?.get(name);
