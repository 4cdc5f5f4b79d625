const knn = require('@tensorflow-models/knn-classifier');
const { sample, tf, useBackend } = require('../support/index.cjs');

useBackend();

const LABELS = ['cat', 'dog', 'eel'];

/** A class's centre, with a little noise. */
const example = (label, seed) =>
  tf.add(
    sample([37], { seed: 100 + LABELS.indexOf(label) }).tensor(),
    sample([37], { seed, min: -0.5, max: 0.5 }).tensor(),
  );

test('knn-classifier finds the class of new examples', async () => {
  const classifier = knn.create();
  for (let seed = 0; seed < 15; seed++) {
    classifier.addExample(example(LABELS[seed % 3], seed), LABELS[seed % 3]);
  }
  for (const label of LABELS) {
    const prediction = await classifier.predictClass(example(label, 50), 4);
    expect(prediction).toMatchObject({ label, confidences: { [label]: 1 } });
  }
  classifier.dispose();
});
