// The groups of rows that are timed against a rival.
const { models, otherModels } = require('./models.cjs');
const { training } = require('./training.cjs');
const { general, headline, neighbours } = require('./workloads.cjs');

function modelTargets({ build, threads }) {
  if (!build.startsWith('relaxed')) return build === 'scalar' ? {} : { each: 1 };
  return threads === 1 ? { each: 1.4, mean: 2 } : { each: 1.5, mean: 2.8 };
}

/** `targets`, given the build and the thread count, returns the least ratio of `each` row and of their `mean`. */
const suites = {
  headline: { rows: headline, rival: 'incumbent' },
  general: { rows: general, rival: 'incumbent' },
  neighbours: { rows: neighbours, rival: 'incumbent' },
  models: { rows: models, rival: 'incumbent', targets: modelTargets },
  'other-models': { rows: otherModels, rival: 'incumbent', targets: modelTargets },
  training: { rows: training, rival: 'cpu' },
};

module.exports = { suites };
