// The JavaScript that the smallest app ships, with our backend and with the incumbent.
import { join } from 'node:path';
import { buildSmallestApp, MOST_GROWTH } from '../../fixtures/smallest-app.mjs';
import { root } from '../../scripts/lib/shell.mjs';
import { formatKilobytes, formatRatio } from '../output.mjs';

export async function download({ output }) {
  const measure = (backend) => buildSmallestApp(join(root, 'build'), backend);
  const ours = await measure('tfjs-wasm-kernels');
  const theirs = await measure('@tensorflow/tfjs-backend-wasm');
  const add = output.table(
    'JavaScript of a Vite app that calls tf.relu',
    ['minified', 'gzipped', 'ratio', 'limit'],
    ['ours', 'incumbent'],
  );
  const sizesOf = ({ bytes, gzipped }) => [bytes, gzipped].map(formatKilobytes);
  const ratio = ours.gzipped / theirs.gzipped;
  const notes = [ratio > MOST_GROWTH && 'too large', ours.warnings.length > 0 && 'Vite warns'];
  const cells = [...sizesOf(ours), formatRatio(ratio), `${MOST_GROWTH}×`];
  add('ours', cells, notes.filter(Boolean).join(', '));
  add('incumbent', sizesOf(theirs));
}
