// Where model files lie on this machine.
import { existsSync, readdirSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { hubFile } from '../fixtures/hub.cjs';
import { cache, root } from '../scripts/lib/shell.mjs';

export const peersFolder = join(cache, 'peers');

/** npm runs a script in the project's root, and says where the user was. */
export const givenPath = (path) => resolve(process.env.INIT_CWD ?? '', path);

/** Resolves to the path of a row's file, which has one of these keys. Only `hub` fetches it. */
export async function locate({ npm, peer, hub, repository, exported, given }) {
  if (npm) return join(root, 'node_modules', npm);
  if (peer) return join(peersFolder, 'node_modules', peer);
  if (hub) return hubFile(repository, hub);
  return exported ? join(cache, 'exported', exported) : givenPath(given);
}

/** Resolves to a note for the table, if the file is not there. */
export async function absenceOf(file) {
  const path = await locate(file);
  if (existsSync(path)) return undefined;
  return `missing: ${path}${file.exported ? ', which bench/export_models.py writes' : ''}`;
}

/** The files of weights beside a model, as exporters name them: model.onnx.data, model.onnx_data_1. */
export function externalFilesOf(path) {
  const isExternal = (name) =>
    name.startsWith(basename(path)) && /^[._]data/.test(name.slice(basename(path).length));
  return readdirSync(dirname(path))
    .filter(isExternal)
    .map((name) => ({ name, path: join(dirname(path), name) }));
}
