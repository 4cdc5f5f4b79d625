// The size of each build's .wasm file, and of the JavaScript.
import { existsSync, readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { binaryPath } from '../builds.mjs';
import { formatKilobytes } from '../output.mjs';
import { download } from './download.mjs';

const LIMIT = 300_000;

function binaries({ output }, suite, builds) {
  const add = output.table(suite, ['.wasm', 'gzipped', 'limit'], builds);
  for (const build of builds) {
    if (!existsSync(binaryPath(build))) {
      add(build, [], 'not built');
      continue;
    }
    const binary = readFileSync(binaryPath(build));
    const gzipped = gzipSync(binary).length;
    add(
      build,
      [binary.length, gzipped, LIMIT].map(formatKilobytes),
      gzipped > LIMIT ? 'too large' : '',
    );
  }
}

export async function sizes(session, suite, names) {
  const builds = names.filter((name) => name !== 'javascript');
  if (builds.length > 0) binaries(session, suite, builds);
  if (names.includes('javascript')) await download(session);
}
