// The comparison with another library, where that is installed.
import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { run, say } from '../../scripts/lib/shell.mjs';
import { peersFolder } from '../locations.mjs';
import { PEER_PACKAGES } from '../peers.cjs';
import { compare } from './comparison.mjs';

/** Installs the peers among `suites`, or all peers if there is none. */
export function installPeers(suites) {
  const chosen = suites.filter((suite) => suite in PEER_PACKAGES);
  const packages = (chosen.length > 0 ? chosen : Object.keys(PEER_PACKAGES))
    .flatMap((suite) => Object.entries(PEER_PACKAGES[suite]))
    .map(([name, version]) => `${name}@${version}`);
  say(`Installing ${packages.join(', ')} into ${peersFolder}`);
  mkdirSync(peersFolder, { recursive: true });
  run('npm', ['install', '--prefix', peersFolder, '--ignore-scripts', '--no-audit', ...packages], {
    cure: 'Check that the npm registry is in reach.',
  });
}

/** Says so if the suite must be skipped. */
export function hasPeer(suite) {
  const isMissing = (name) => !existsSync(join(peersFolder, 'node_modules', name));
  const missing = Object.keys(PEER_PACKAGES[suite] ?? {}).filter(isMissing);
  if (missing.length > 0)
    say(`Skipping ${suite}, which needs ${missing.join(', ')}: add --install-peers`);
  return missing.length === 0;
}

export const comparePeer = (session, suite, names) =>
  hasPeer(suite) ? compare(session, suite, names) : undefined;
