// Reads the pretrained models that development dependencies ship.
const { readFileSync } = require('node:fs');
const { dirname, join } = require('node:path');

const packages = join(__dirname, '..', 'node_modules');

// nsfwjs wraps model.json and its shards, as base64, in scripts.
const wrapped = {
  json: (path) => JSON.parse(JSON.stringify(require(path))),
  shard: (path) => Buffer.from(require(`${path.replace(/\.bin$/, '')}.min.js`), 'base64'),
};
const plain = { json: (path) => JSON.parse(readFileSync(path, 'utf8')), shard: readFileSync };

/** Returns the model.json at `path`, which is relative to node_modules, and all its weights. */
function readModel(path) {
  const file = join(packages, path);
  const read = path.endsWith('.js') ? wrapped : plain;
  const json = read.json(file);
  const shards = json.weightsManifest.flatMap((group) => group.paths);
  const bytes = Buffer.concat(shards.map((shard) => read.shard(join(dirname(file), shard))));
  return { json, weightData: new Uint8Array(bytes).buffer };
}

module.exports = { readModel };
