// Ways to use a loaded model file. Each takes `{inputs, outputs, run}` and its row's arguments, and
// resolves to the call to time. A call resolves to the outputs that are compared.
const { feed, makeFeeds } = require('../fixtures/feeds.cjs');

const PROMPT_TOKENS = 48;
const TOKENS_IN_CALL = 4;
const FRAMES_IN_CALL = 16;

const scatter = (i) => i * 7919;
const waveAt = (i) => 0.8 * Math.sin(0.037 * i) + (0.2 * (scatter(i) % 101)) / 101;
const wave = (shape, gain = 1) => feed('float32', shape, (i) => gain * waveAt(i));
const sequence = (length, valueAt) => feed('int64', [1, length], valueAt);
const tokenAt = (position) => 1000 + (scatter(position) % 5000);

/** Runs the model on each of `batches` in turn, and gives the first output of the last. */
const inTurn =
  (model, ...batches) =>
  async () => {
    let results;
    for (const feeds of batches) results = await model.run(feeds);
    return [results[model.outputs[0].name]];
  };

const drivers = {
  madeUp(model, sizes) {
    const feeds = makeFeeds(model.inputs, sizes);
    return async () => {
      const results = await model.run(feeds);
      return model.outputs.map(({ name }) => results[name]);
    };
  },

  signal: (model, shape) => inTurn(model, { [model.inputs[0].name]: wave(shape) }),

  texts(model, lengths) {
    const text = (length) => ({
      input_ids: sequence(length, tokenAt),
      attention_mask: sequence(length, () => 1),
      token_type_ids: sequence(length, () => 0),
    });
    return inTurn(model, ...lengths.map(text));
  },

  /** Phonemes with pauses between them. The scales turn the noise off, so that results repeat. */
  speech: (model, length) =>
    inTurn(model, {
      input: sequence(length, (i) => (i % 2 === 0 ? 14 + ((7 * i) % 24) : 0)),
      input_lengths: feed('int64', [1], () => length),
      scales: feed('float32', [3], (i) => [0, 1, 0][i]),
    }),

  /** Frames of sound, each of which takes the state that the one before it left. */
  stream(model) {
    const frame = { input: wave([1, 512], 0.3), sr: feed('int64', [], () => 16000) };
    const silence = feed('float32', [2, 1, 128], () => 0);
    return async () => {
      let state = silence;
      for (let i = 0; i < FRAMES_IN_CALL; i++)
        state = (await model.run({ ...frame, state })).stateN;
      return [state];
    };
  },

  /** Reads a prompt. Each call then goes on from the last, so no shape comes twice. */
  async decoding(model, { heads, width }) {
    const names = model.inputs.map(({ name }) => name).filter((name) => name.startsWith('past'));
    const cache = Object.fromEntries(names.map((name) => [name, wave([1, heads, 0, width])]));
    let position = 0;
    async function advance(count) {
      const results = await model.run({
        input_ids: sequence(count, (i) => tokenAt(position + i)),
        position_ids: sequence(count, (i) => position + i),
        attention_mask: sequence(position + count, () => 1),
        ...cache,
      });
      for (const name of names) cache[name] = results[name.replace('past_key_values', 'present')];
      position += count;
      return results.logits;
    }
    await advance(PROMPT_TOKENS);
    return async () => {
      let logits;
      for (let i = 0; i < TOKENS_IN_CALL; i++) logits = await advance(1);
      return [logits];
    };
  },
};

module.exports = { drivers };
