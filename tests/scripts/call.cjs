// The scripts are ES modules that may end the process, so the tests call them in a child.
const { execFile } = require('node:child_process');
const { join } = require('node:path');
const { pathToFileURL } = require('node:url');
const { promisify } = require('node:util');

/** Resolves to what export `name` of `file` returns, or rejects with what the child printed. */
async function call(file, name, args = [], env = process.env) {
  const url = pathToFileURL(join(__dirname, '../../scripts', file));
  const program = `
    const [url, name, args] = process.argv.slice(1);
    const result = await (await import(url))[name](...JSON.parse(args));
    console.log(JSON.stringify(result ?? null));`;
  const { stdout } = await promisify(execFile)(
    process.execPath,
    ['--input-type=module', '--eval', program, url.href, name, JSON.stringify(args)],
    { env },
  ).catch(({ stderr }) => Promise.reject(new Error(stderr)));
  return JSON.parse(stdout);
}

module.exports = { call };
