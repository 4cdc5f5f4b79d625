// The variants of builds.json, and their files in dist/.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { readJson, root } from '../scripts/lib/shell.mjs';

const builds = readJson('builds.json');

/** The best first. */
export const buildNames = Object.keys(builds);

export const binaryPath = (build) => join(root, 'dist', `${builds[build].file}.wasm`);

export const bestBuilt = () => buildNames.find((build) => existsSync(binaryPath(build)));
