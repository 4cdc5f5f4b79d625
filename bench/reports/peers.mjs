// The comparison with another library, where that is installed.
import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { cache, run, say } from '../../scripts/lib/shell.mjs';
import { PEER_PACKAGES } from '../peers.cjs';
import { compare } from './comparison.mjs';

export const peersFolder = join(cache, 'peers');

export function installPeers() {
  const packages = Object.values(PEER_PACKAGES).map(({ name, version }) => `${name}@${version}`);
  say(`Installing ${packages.join(' and ')} into ${peersFolder}`);
  mkdirSync(peersFolder, { recursive: true });
  run('npm', ['install', '--prefix', peersFolder, '--ignore-scripts', '--no-audit', ...packages], {
    cure: 'Check that the npm registry is in reach.',
  });
}

export async function comparePeer(session, suite, names) {
  const { name } = PEER_PACKAGES[suite];
  if (existsSync(join(peersFolder, 'node_modules', name))) return compare(session, suite, names);
  say(`Skipping ${name}, which --install-peers installs`);
}
