// Every entry point, with its arguments spoiled. A call is computed or refused, and harms nothing.
const { fc, forAll, tf, useBackend } = require('../support/index.cjs');
const { SIZES } = require('./programs/index.cjs');
const { attempt, describeCall } = require('./raw/attempt.cjs');
const { recordCalls } = require('./raw/record.cjs');
const { entryPoints } = require('./raw/signatures.cjs');
const { spoilersOf } = require('./raw/spoilers.cjs');
const { sameOutputs } = require('./raw/staged-call.cjs');
const { tensorOf, valuesOf } = require('./raw/tensors.cjs');
const { watched } = require('./watched.cjs');

const SAMPLES_PER_ENTRY_POINT = 5;
const LARGEST_REFITTED = 5000;

useBackend();

let wasm, recorded;
beforeAll(() => {
  ({ wasm } = tf.backend());
  recorded = recordCalls(SIZES.tiny);
});

/** Some of an entry point's valid calls, spread over those recorded. */
function samplesOf(name) {
  const calls = recorded.get(name);
  if (calls.length === 0) throw new Error(`No program in tests/safety/programs calls ${name}.`);
  const step = Math.ceil(calls.length / SAMPLES_PER_ENTRY_POINT);
  return calls.filter((_, i) => i % step === 0);
}

/** Gives a tensor the size that a refusal asks for, so that odd geometry gets through to the op. */
function refitted(call, { message }) {
  const [, name, factors] = /(\w+) has \d+ elements, .* = ([\d x]+)$/.exec(message) ?? [];
  const index = call.entryPoint.parameters.findIndex(({ flatName }) => flatName === name);
  const tensor = call.args[index];
  const count = factors?.split(' x ').reduce((product, factor) => product * factor, 1);
  if (!tensor?.bytes || !(count <= LARGEST_REFITTED) || count === tensor.count) return undefined;
  return { ...call, args: call.args.with(index, tensorOf(tensor.dtype, count, valuesOf(tensor))) };
}

/** Returns what goes wrong with `valid` after the `spoilers`, if anything does. */
function faultOf(valid, spoilers, doing) {
  const [{ refused, index }] = spoilers;
  const culprit = refused ? valid.entryPoint.parameters[index] : undefined;
  const args = spoilers.reduce((all, { index, value }) => all.with(index, value), valid.args);
  let call = { ...valid, args };
  for (let refits = 0; call && refits <= args.length; refits++) {
    const what = `${spoilers.map((each) => each.what).join(', ')} (${describeCall(call)})`;
    doing(what);
    const { result, fault } = attempt(wasm, call, { culprit });
    if (fault) return `${what}: ${fault}`;
    call = refitted(call, result);
  }
}

/** Two to four spoilers, none of which is refused out of hand. */
function combinations(valid) {
  const plausible = spoilersOf(valid).filter(({ refused }) => !refused);
  const byArgument = [...Map.groupBy(plausible, ({ index }) => index).values()];
  const spoiler = fc.oneof(...byArgument.map((each) => fc.constantFrom(...each)));
  return fc.noBias(fc.array(spoiler, { minLength: 2, maxLength: 4 })).map((spoilers) => ({
    valid,
    spoilers,
    [fc.toStringMethod]: () => spoilers.map(({ what }) => what).join(', '),
  }));
}

describe.each(entryPoints.map(({ name }) => name))('%s', (name) => {
  test('survives each argument spoiled in turn', () => {
    for (const valid of samplesOf(name)) {
      const before = attempt(wasm, valid);
      expect([before.result.message, before.fault]).toEqual(['', undefined]);
      const faults = watched((doing) =>
        spoilersOf(valid).flatMap((spoiler) => faultOf(valid, [spoiler], doing) ?? []),
      );
      expect(faults.slice(0, 5)).toEqual([]);
      expect(sameOutputs(before.result, attempt(wasm, valid).result)).toBe(true);
    }
  });

  test('survives several spoiled at once', () => {
    const cases = fc.oneof(...samplesOf(name).map(combinations));
    const survives = ({ valid, spoilers }) => {
      const fault = watched((doing) => faultOf(valid, spoilers, doing));
      if (fault) throw new Error(fault);
    };
    forAll(cases, survives, {
      runs: 15 * entryPoints.find((each) => each.name === name).parameters.length,
    });
  });
});
