// The parts of Jasmine that tfjs-core's specs use, on top of Jest.
const { inspect } = require('node:util');

const { expect: jestExpect, it: jestIt, beforeAll: jestBeforeAll } = globalThis;
const spies = [];

function fail(reason) {
  throw reason instanceof Error ? reason : new Error(reason);
}

/** Jasmine's filter for errors: an optional class, then a whole message or a pattern. */
function expectError(error, filters) {
  jestExpect(typeof error?.message).toBe('string');
  for (const filter of filters) {
    if (typeof filter === 'function') jestExpect(error).toBeInstanceOf(filter);
    else if (typeof filter === 'string') jestExpect(error.message).toBe(filter);
    else jestExpect(error.message).toMatch(filter);
  }
}

jestExpect.extend({
  // Jasmine's is ===, to which -0 is 0.
  toBe: (actual, expected) => ({
    pass: actual === expected,
    message: () => `Compared ${inspect(actual)} with ${inspect(expected)}.`,
  }),
  arrayWithExactContents(actual, expected) {
    return { pass: this.equals([...actual].sort(), [...expected].sort()) };
  },
  toThrowError(run, ...filters) {
    try {
      run();
    } catch (error) {
      if (!this.isNot) expectError(error, filters);
      return { pass: true, message: () => `Expected no error, but got: ${error.stack}` };
    }
    return { pass: false, message: () => 'Expected an error.' };
  },
  toBeTrue: (value) => ({ pass: value === true, message: () => `Got ${value}.` }),
  toBeFalse: (value) => ({ pass: value === false, message: () => `Got ${value}.` }),
  nothing: () => ({ pass: true }),
});

const expectAsync = (promise) => ({
  toBeRejectedWithError: (...filters) =>
    promise.then(
      () => fail('Expected a rejection.'),
      (error) => expectError(error, filters),
    ),
});

/** Unlike Jest's, a Jasmine spy calls the original only when told to. */
function spyOn(object, method) {
  const original = object[method];
  const spy = jest.spyOn(object, method).mockImplementation(() => {});
  const call = (index) => ({ args: spy.mock.calls.at(index) });
  spy.and = {
    callThrough: () => spy.mockImplementation(original),
    callFake: (fake) => spy.mockImplementation(fake),
    returnValue: (value) => spy.mockImplementation(() => value),
  };
  spy.calls = {
    count: () => spy.mock.calls.length,
    first: () => call(0),
    mostRecent: () => call(-1),
  };
  spies.push(spy);
  return spy;
}

/** A spy lasts as long as the spec, or the suite, that made it. */
function removeSpies(before, after) {
  let kept;
  before(() => void (kept = spies.length));
  after(() => spies.splice(kept).forEach((spy) => spy.mockRestore()));
}

/** Jest refuses a spec that both takes `done` and returns a promise, and has no `done.fail`. */
const withoutDone = (spec) => () =>
  new Promise((resolve, reject) => {
    const result = spec(Object.assign(() => resolve(), { fail: reject }));
    result?.catch?.(reject);
  });

/** Installs the globals. Returns the list that the name of each declared spec is added to. */
function installJasmine() {
  const declared = [];
  removeSpies(beforeEach, afterEach);
  Object.assign(globalThis, {
    expectAsync,
    fail,
    spyOn,
    jasmine: { arrayWithExactContents: jestExpect.arrayWithExactContents },
    beforeAll(setUp) {
      removeSpies(jestBeforeAll, afterAll);
      jestBeforeAll(setUp);
    },
    it(name, spec) {
      declared.push(name);
      jestIt(name, spec.length > 0 ? withoutDone(spec) : async () => void (await spec()));
    },
  });
  return declared;
}

module.exports = { installJasmine };
