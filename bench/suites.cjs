// The benchmark's groups of rows.
const builds = require('../builds.json');
const { growth } = require('./growth.cjs');
const { models, otherModels } = require('./models.cjs');
const { onnxruntime, opencv } = require('./peers.cjs');
const { training } = require('./training.cjs');
const { general, headline, neighbours } = require('./workloads.cjs');

function modelTargets({ build, threads }) {
  if (!build.startsWith('relaxed')) return build === 'scalar' ? {} : { each: 1 };
  return threads === 1 ? { each: 1.4, mean: 2 } : { each: 1.5, mean: 2.8 };
}

const against = (rival, rows, targets) => ({ report: 'compare', rival, rows, targets });
const againstPeer = (rival, rows) => ({
  ...against(rival, rows, () => ({ each: 1 })),
  report: 'comparePeer',
  nodeOnly: true,
});

/**
 * `report` names the function of reports/ that measures the suite. `targets`, given the build and
 * the thread count, returns the least ratio of `each` row and of their `mean`. A suite marked
 * `once` runs with the first host and thread count alone.
 */
const suites = {
  headline: against('incumbent', headline),
  general: against('incumbent', general),
  neighbours: against('incumbent', neighbours),
  models: against('incumbent', models, modelTargets),
  'other-models': against('incumbent', otherModels, modelTargets),
  training: against('cpu', training),
  opencv: againstPeer('opencv', opencv),
  onnxruntime: againstPeer('onnxruntime', onnxruntime),
  startup: { report: 'startup', rows: { nsfw_mobilenet_v2: models.nsfw_mobilenet_v2 } },
  growth: { report: 'growth', rows: growth, once: true },
  sizes: { report: 'sizes', rows: builds, once: true },
};

module.exports = { suites };
