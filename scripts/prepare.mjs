// npm's `prepare`: builds the whole package afresh, for `npm pack` and for an install from git.
import { realpathSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { bazelExpunge } from './lib/bazel.mjs';
import { build } from './lib/build.mjs';
import { setUp } from './lib/environments.mjs';
import { root } from './lib/shell.mjs';

const { npm_command: command, npm_config_local_prefix: project = root } = process.env;
const isDependency = realpathSync(project) !== realpathSync(root);

// npm also runs this after it has installed the checkout's own dependencies, when `npm start` and
// `npm test` are about to build just what they need.
const installsCheckout =
  'npm_config_local_prefix' in process.env &&
  !isDependency &&
  !['pack', 'publish', 'link', 'run', 'run-script'].includes(command);

if (!installsCheckout) {
  setUp();
  rmSync(join(root, 'dist'), { recursive: true, force: true });
  await build();
  // npm is about to delete this clone, which would orphan Bazel's server and outputs.
  if (isDependency) bazelExpunge();
}
