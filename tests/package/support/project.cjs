// The user's project that install.cjs makes outside the checkout, and ways to run things in it.
const { execFile } = require('node:child_process');
const { mkdirSync, symlinkSync, writeFileSync } = require('node:fs');
const { dirname, join } = require('node:path');

const checkout = join(__dirname, '../../..');

/** A path in the folder that holds the tarball, and the projects that install it. */
const scratch = (...parts) => join(process.env.TEST_PACKAGE_FOLDER, ...parts);

/** A path in the project that the tests share. It starts with the files of ../app. */
const app = (...parts) => scratch('app', ...parts);

const tarball = () => scratch('package.tgz');

/** Without the variables by which npm and Jest tell their children about this checkout. */
const userEnvironment = () =>
  Object.fromEntries(
    Object.entries(process.env).filter(
      ([name]) =>
        !/^(npm_(command|config_local_prefix|package|lifecycle)|JEST_|NODE_ENV)/.test(name),
    ),
  );

/** Resolves to `{stdout, stderr}` once the program has ended by itself with status 0. */
const run = (program, args, options) =>
  new Promise((resolve, reject) => {
    const all = {
      cwd: options?.cwd ?? app(),
      env: userEnvironment(),
      timeout: 100_000,
      ...options,
    };
    execFile(program, args, all, (error, stdout, stderr) =>
      error ? reject(new Error(`${error.message}\n${stdout}`)) : resolve({ stdout, stderr }),
    );
  });

/** Runs a development dependency's program on a project. */
const runTool = (name, args, options) =>
  run(join(checkout, 'node_modules/.bin', name), args, options);

function writeFiles(folder, files) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
}

/** Makes a project that installs `spec`, and borrows the packages `others` from the checkout. */
async function createProject(folder, spec, others = [], { manifest, ...options } = {}) {
  writeFiles(folder, { 'package.json': JSON.stringify({ private: true, ...manifest }) });
  const flags = ['--legacy-peer-deps', '--install-links', '--prefer-offline', '--no-audit'];
  await run('npm', ['install', ...flags, spec], { cwd: folder, ...options });
  for (const name of others) {
    const link = join(folder, 'node_modules', name);
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(join(checkout, 'node_modules', name), link);
  }
  return folder;
}

module.exports = {
  app,
  checkout,
  createProject,
  run,
  runTool,
  scratch,
  tarball,
  userEnvironment,
  writeFiles,
};
