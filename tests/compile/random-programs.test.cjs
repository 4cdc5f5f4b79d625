// Seeded random programs, whose replays must give the eager results.
const {
  arb,
  expectValues,
  fc,
  forAll,
  optionalPaths,
  pathsTaken,
  sample,
  tf,
  withoutPaths,
} = require('../support/index.cjs');
const { block, channelsFirst, makeProgram, OPS, product } = require('./programs.cjs');
const { compiled, replay, useCompiler } = require('./support.cjs');

useCompiler();

function agrees(settings) {
  const { seed, shape } = settings;
  const [eager, other] = [makeProgram(settings), makeProgram(settings)];
  const step = compiled(other.run);
  const input = (n) => sample(shape, { kind: 'special', seed: seed + n }).tensor();
  try {
    tf.tidy(() => void eager.run(input(0), input(1)));
    // Recorded on two tensors that share a buffer.
    const first = input(0);
    replay(step, first, first.clone());
    for (let call = 1; call <= 4; call++) {
      eager.variables.forEach((variable, i) => {
        if (call === 2) variable.assign(tf.neg(variable));
        if (call === 2 || i === 0) other.variables[i].assign(variable);
      });
      const inputs = [input(2 * call), input(2 * call + 1)];
      const expected = [...eager.run(...inputs), eager.variables[0]];
      // The sign of a zero is free after a product.
      [...replay(step, ...inputs), other.variables[0]].forEach((each, i) =>
        expectValues(each, expected[i], { label: `call ${call}, result ${i}`, tolerance: 0 }),
      );
    }
  } finally {
    step.dispose();
    eager.dispose();
    other.dispose();
  }
}

const programs = {
  seed: arb.seed,
  length: arb.int(1, 14),
  shape: fc.tuple(arb.int(1, 2), arb.int(1, 6), arb.int(1, 23), arb.oneOf(1, 3, 4, 9, 16)),
};

const passes = () => optionalPaths().filter((name) => name.startsWith('pass/'));

test('a replay gives the eager results', () => {
  forAll(programs, agrees, { runs: 150 });
});

test('so it does on images that are large enough to run in bands', () => {
  const large = {
    seed: arb.seed,
    length: arb.int(1, 3),
    shape: arb.oneOf([1, 113, 101, 3], [3, 50, 83, 4], [1, 600, 21, 1]),
  };
  const kinds = [[block], [block], [product], OPS];
  const paths = pathsTaken(() => forAll(large, (each) => agrees({ ...each, kinds }), { runs: 10 }));
  expect(paths).toContain('plan/bands');
});

test('so it does where most steps have their channels first', () => {
  const kinds = [[channelsFirst], [channelsFirst], [channelsFirst], [product]];
  const short = { ...programs, length: arb.int(1, 4) };
  const paths = pathsTaken(() =>
    forAll(short, (each) => agrees({ ...each, kinds }), { runs: 150 }),
  );
  expect(paths).toContain('pass/transposes');
});

test('any passes may be left out', () => {
  const agreesWithout = ({ omitted, ...settings }) => {
    const taken = pathsTaken(() => withoutPaths(omitted, () => agrees(settings)));
    // The pass on transposes drops its own dead steps.
    expect(taken.filter((name) => omitted.includes(name) && name !== 'pass/dead steps')).toEqual(
      [],
    );
  };
  const settings = { seed: 1, length: 14, shape: [2, 5, 7, 4] };
  const examples = [passes(), ...passes().map((name) => [name])].map((omitted) => ({
    ...settings,
    omitted,
  }));
  forAll({ ...programs, omitted: fc.subarray(passes()) }, agreesWithout, { runs: 60, examples });
});

test('all passes may run again', () => {
  const { wasm } = tf.backend();
  wasm._internal_set_rounds_of_passes(3);
  try {
    forAll(programs, agrees, { runs: 60 });
  } finally {
    wasm._internal_set_rounds_of_passes(1);
  }
});
