// The size of each build's .wasm file.
import { existsSync, readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { binaryPath } from '../builds.mjs';

const LIMIT = 300_000;

const kilobytes = (bytes) => `${Math.round(bytes / 1000)} KB`;

export function sizes({ output }, suite, builds) {
  const add = output.table(suite, ['.wasm', 'gzipped', 'limit'], builds);
  for (const build of builds) {
    if (!existsSync(binaryPath(build))) {
      add(build, [], 'not built');
      continue;
    }
    const binary = readFileSync(binaryPath(build));
    const gzipped = gzipSync(binary).length;
    add(build, [binary.length, gzipped, LIMIT].map(kilobytes), gzipped > LIMIT ? 'too large' : '');
  }
}
