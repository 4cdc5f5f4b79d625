// What a contender needs of Node. In Chromium, browser/platform.mjs takes this file's place.
const { existsSync, readFileSync } = require('node:fs');
const { createRequire } = require('node:module');
const { join } = require('node:path');
const { setTimeout: sleep } = require('node:timers/promises');
const builds = require('../../builds.json');

const STATUS = '/proc/self/status';
const IDLE_MS = 4;
const MOST_WAITS = 250;

const loadOurs = () => require('tfjs-wasm-kernels');
const loadIncumbent = () => require('@tensorflow/tfjs-backend-wasm');
const loadModuleDoor = () => require('tfjs-wasm-kernels/module');
const loadModelDoor = () => require('tfjs-wasm-kernels/model');
const loadOnnxruntime = () => require('onnxruntime-web');

/** This door has no setting for the build, so it is shown only one binary. */
function loadOnnxDoor(build) {
  const door = require('tfjs-wasm-kernels/onnx');
  const file = `${builds[build].file}.wasm`;
  door.setWasmPaths({ [file]: require.resolve(`tfjs-wasm-kernels/dist/${file}`) });
  return door;
}

/** Each loads a peer from the folder where `--install-peers` put it. */
const peers = {
  opencv: async ({ peersFolder }) => ({
    library: await createRequire(join(peersFolder, 'package.json'))('@techstark/opencv-js'),
  }),
};

/** On Linux, `maxRSS` starts from the size of the parent process. */
function peakBytes() {
  if (!existsSync(STATUS)) return 1024 * process.resourceUsage().maxRSS;
  return 1024 * /VmHWM:\s*(\d+)/.exec(readFileSync(STATUS, 'utf8'))[1];
}

/** Waits for spinning workers and V8's compiler, which would take a core from the next contender. */
async function becomeIdle() {
  for (let waits = 0; waits < MOST_WAITS; waits++) {
    const before = process.cpuUsage();
    await sleep(IDLE_MS);
    const { user, system } = process.cpuUsage(before);
    if ((user + system) / 1000 < IDLE_MS / 4) return;
  }
}

module.exports = {
  becomeIdle,
  loadIncumbent,
  loadModelDoor,
  loadModuleDoor,
  loadOnnxDoor,
  loadOnnxruntime,
  loadOurs,
  peakBytes,
  peers,
  readBytes: readFileSync,
};
