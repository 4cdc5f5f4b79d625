// The size of each build's .wasm file, and of the JavaScript.
import { existsSync, readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { binaryPath, buildNames } from '../builds.mjs';
import { formatKilobytes } from '../output.mjs';
import { doors } from './doors.mjs';
import { download } from './download.mjs';

const LIMIT = 350_000;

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
  const builds = names.filter((name) => buildNames.includes(name));
  if (builds.length > 0) binaries(session, suite, builds);
  if (names.includes('javascript')) await download(session);
  if (names.includes('doors')) await doors(session);
}
