// The benchmark's groups of rows.
const builds = require('../builds.json');
const { building } = require('./building.cjs');
const { fit } = require('./fit.cjs');
const { growth } = require('./growth.cjs');
const { models, otherModels, sparseModels } = require('../fixtures/models.cjs');
const { morphology } = require('./morphology.cjs');
const { float, quantised } = require('./onnx.cjs');
const { pixels } = require('./pixels.cjs');
const { steps } = require('./steps.cjs');
const { sweep } = require('./sweep/index.cjs');
const { mediapipe } = require('./tflite.cjs');
const { training } = require('./training.cjs');
const { awkward, general, headline, neighbours } = require('./workloads.cjs');

/** Takes the targets of a relaxed SIMD build, on one thread and on more. */
const modelTargets =
  (alone, threaded = alone) =>
  ({ build, threads }) => {
    if (!build.startsWith('relaxed')) return build === 'scalar' ? {} : { each: 1 };
    return threads === 1 ? alone : threaded;
  };

const against = (rival, rows, targets) => ({ report: 'compare', rival, rows, targets });
const compiled = (rows, targets) => ({
  ...against('incumbent', rows, targets),
  timed: ['ours', 'compiled'],
  compiles: true,
});
const againstPeer = (rival, rows, host) => ({
  ...against(rival, rows, () => ({ each: 1 })),
  report: 'comparePeer',
  host,
});

/** `door` and `rival` are among runner/runtimes.cjs. */
const onnxFiles = (rows, targets) => ({
  report: 'compareFiles',
  door: '/onnx',
  rival: 'onnxruntime',
  host: 'node',
  rows,
  targets,
});

const quantisedTargets = (setting, row) =>
  modelTargets({ each: row?.targets[setting.vnni ? 'vnni' : 'plain'] }, { each: 1 })(setting);

/**
 * `report` names the function of reports/ that measures the suite. `targets`, given the build and
 * the thread count, returns the least ratio of `each` row and of their `mean`. They are for the
 * last of the contenders that are `timed`. A suite that `compiles` first lets them record. One marked
 * `once` runs with the first host and thread count alone, one with a `host` runs in no other, and one
 * that `isOptional` is not picked by a row's name. A file on the command line becomes a row of the
 * suite that has its `extension`.
 */
const suites = {
  headline: against('incumbent', headline),
  general: against('incumbent', general),
  neighbours: against('incumbent', neighbours),
  models: compiled(models, modelTargets({ each: 2.3, mean: 3.5 }, { each: 3, mean: 5 })),
  'other-models': compiled(otherModels, modelTargets({ each: 1.8, mean: 2.7 })),
  sparse: compiled(sparseModels, modelTargets({ each: 3.5, mean: 4 })),
  steps: compiled(steps),
  fit: { ...against('ours', fit), timed: ['compiled'], compiles: true },
  revectorised: {
    ...against('compiled', models, modelTargets({ each: 1.35, mean: 1.6 })),
    timed: ['revectorised'],
    isOptional: true,
    compiles: true,
  },
  awkward: against('incumbent', awkward),
  sweep: { report: 'sweep', rival: 'incumbent', rows: sweep },
  pixels: { ...against('incumbent', pixels), host: 'chromium' },
  training: against('cpu', training),
  opencv: { ...againstPeer('opencv', morphology, 'node'), targets: () => ({ each: 2, mean: 8 }) },
  onnxruntime: {
    ...onnxFiles(float, modelTargets({ each: 1, mean: 2.2 }, { each: 1, mean: 2 })),
    extension: '.onnx',
  },
  quantised: { ...onnxFiles(quantised, quantisedTargets), errorTitle: "error over the peer's" },
  litert: {
    report: 'compareFiles',
    door: '/model',
    rival: 'litert',
    host: 'chromium',
    rows: mediapipe,
    targets: modelTargets({ each: 1.4, mean: 1.8 }, { each: 1.2, mean: 1.7 }),
    extension: '.tflite',
  },
  startup: { report: 'startup', rows: { nsfw_mobilenet_v2: models.nsfw_mobilenet_v2 } },
  growth: { report: 'growth', rows: growth, once: true },
  building: { report: 'building', rows: building, once: true },
  sizes: { report: 'sizes', rows: { ...builds, javascript: {}, doors: {} }, once: true },
};

// The rows that a tuned path or a pass has to serve. All of the optional paths are in these families.
const JUDGED = [
  'models',
  'other-models',
  'sparse',
  'steps',
  'fit',
  'training',
  'headline',
  'general',
];
const SWEPT_FAMILIES = /^(conv|depthwise|dilation|matmul|pool):/;

suites.paths = {
  report: 'paths',
  rows: Object.fromEntries(
    [...JUDGED, 'sweep'].flatMap((suite) =>
      Object.keys(suites[suite].rows)
        .filter((name) => suite !== 'sweep' || SWEPT_FAMILIES.test(name))
        .map((name) => [`${suite}: ${name}`, { suite, name }]),
    ),
  ),
};

module.exports = { suites };
