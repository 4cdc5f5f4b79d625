// The files of a project that runs a model through /model and /onnx.
const { readdirSync, readFileSync } = require('node:fs');
const { join } = require('node:path');
const { modelFile, node } = require('../../onnx/support/files.cjs');
const { pageOf } = require('./browser.cjs');

const SOURCES = join(__dirname, '../doors');

/** Each has a script and a page of its name. */
const DOORS = ['model', 'onnx', 'proxy', 'in-worker'];

/** What ../doors/probe.mjs reports when all is well. */
const WORKING = { computes: true, threads: 2 };

const transpose = modelFile({
  inputs: { x: { dtype: 'float32', shape: ['rows', 'columns'] } },
  outputs: { y: { dtype: 'float32', shape: ['columns', 'rows'] } },
  nodes: [node('Transpose', 'x', 'y')],
});

const doorFiles = Object.fromEntries([
  ...readdirSync(SOURCES).map((name) => [name, readFileSync(join(SOURCES, name))]),
  ...DOORS.map((door) => [`${door}.html`, pageOf(`/${door}.mjs`)]),
  ['transpose.onnx', transpose],
  // For Vite. A worker looks for the model beside its own script.
  ['public/transpose.onnx', transpose],
  ['public/assets/transpose.onnx', transpose],
  ['public/favicon.ico', ''],
]);

module.exports = { doorFiles, DOORS, transpose, WORKING };
