// What the module promises of any call, valid or not (docs/limits.md), as a check.
const { sameOutputs, withStaged } = require('./staged-call.cjs');

const OUT_OF_MEMORY = 4;

function faultOfRefusal({ name, parameters }, { status, message }, culprit) {
  if (status < 0) return `the status is ${status}`;
  if (!message.startsWith(`${name}: `)) return `"${message}" does not name the kernel`;
  const names = (culprit ? [culprit] : parameters).map((each) => each.name).join('|');
  const cause =
    status === OUT_OF_MEMORY
      ? /out of memory.* \d+ bytes.* \d+ in use/
      : new RegExp(`\\b(${names})(_ids?|_length)?\\b`);
  return cause.test(message.slice(name.length))
    ? undefined
    : `"${message}" does not name the cause`;
}

/**
 * Makes a call, and returns its `result` and, if it broke a promise, the `fault`. If there is a
 * `culprit`, the call must be refused for that parameter. `around` wraps the call itself.
 */
function attempt(wasm, call, { culprit, around = (run) => run() } = {}) {
  const inUse = wasm._memory_in_use();
  const outcome = withStaged(wasm, call, (staged) => {
    const result = around(() => staged.run(0x11));
    const refused = result.status !== 0;
    const harmed = result.changed.find(({ role }) => refused || role !== 'output');
    if (harmed) return { result, fault: `status ${result.status}, and it changed ${harmed.name}` };
    if (refused) return { result, fault: faultOfRefusal(call.entryPoint, result, culprit) };
    if (culprit) return { result, fault: 'it was not refused' };
    // What is computed depends on the arguments alone, not on what the outputs held.
    const again = staged.run(0xee);
    // A resized output of gigabytes leaves no room for a second one.
    const complete = again.status === OUT_OF_MEMORY || sameOutputs(result, again);
    return { result, fault: complete ? undefined : 'part of an output was left unwritten' };
  });
  const leaked = wasm._memory_in_use() - inUse;
  return leaked > 0 ? { ...outcome, fault: `it leaked ${leaked} bytes` } : outcome;
}

function describeValue(value) {
  if (value.items) return `[${value.items.slice(0, 8).map(describeValue)}]`;
  if (value.bytes) return `<${value.count} of dtype ${value.dtype}>`;
  return typeof value === 'number' ? value : JSON.stringify(value, ['id', 'sameAs']);
}

const describeCall = ({ entryPoint, args }) =>
  entryPoint.parameters.map(({ flatName }, i) => `${flatName}=${describeValue(args[i])}`).join(' ');

module.exports = { attempt, describeCall };
