// Wires the model page: the files that come in, our report on them, and then the peer's time.
import { formatOf, ONNX, TFJS, TFLITE } from '../../model-report/formats.mjs';
import { create, find, onFiles } from '../dom.mjs';
import { INCUMBENT, OURS, showRace } from '../race.mjs';
import { Remote } from '../remote.mjs';
import { findModel } from './files.mjs';
import { SAMPLES } from './samples.mjs';
import { showEnd, showReport, showStart } from './view.mjs';

const PEERS = { [ONNX]: 'onnxruntime-web', [TFLITE]: 'LiteRT.js', [TFJS]: INCUMBENT };

let latest;
/** The files of the model in hand. More may join them until it has loaded. */
let held = { files: [], isComplete: false };

/** Each side has a new worker, so that it has the cores to itself and can be stopped at any time. */
async function inWorker(signal, ...call) {
  signal.throwIfAborted();
  const remote = new Remote(new Worker(new URL('worker.mjs', import.meta.url), { type: 'module' }));
  signal.onabort = () => remote.end(signal.reason);
  return remote.call(...call).finally(() => remote.end());
}

async function compare(files, signal) {
  const { name } = findModel(files);
  showStart(name);
  const shapes = find('#shapes input').value.split(/\s+/).filter(Boolean);
  const report = await inWorker(signal, 'measureOurs', files, shapes);
  held.isComplete = true;
  showReport(report);
  if (report.failure) throw new Error(report.failure);

  const { ms, info, feeds, isCompiled } = report;
  const ours = { id: 'ours', name: isCompiled ? `${OURS}, compiled` : OURS, ms, info };
  const peer = { id: 'peer', name: PEERS[formatOf(name)] };
  showRace([ours, peer]);
  const timing = inWorker(signal, 'timePeer', files, feeds, info);
  const outcome = await timing.catch(({ message }) => ({ failure: message }));
  signal.throwIfAborted();
  showRace([ours, { ...peer, ...outcome }]);
}

/** Does `work` in place of whatever was under way. */
async function begin(work) {
  latest?.abort();
  const { signal } = (latest = new AbortController());
  showStart();
  const problem = await work(signal).catch(({ message }) => message);
  if (!signal.aborted) showEnd(problem);
}

function take(files, signal) {
  const joins = !held.isComplete && !files.some(({ name }) => formatOf(name));
  held = { files: joins ? [...files, ...held.files] : files, isComplete: false };
  find('#shapes').reset();
  find('#shapes').hidden = true;
  return compare(held.files, signal);
}

onFiles((files) => begin((signal) => take(files, signal)));
for (const [label, download] of Object.entries(SAMPLES)) {
  const onclick = () =>
    begin(async (signal) => {
      const files = await download();
      signal.throwIfAborted();
      await take(files, signal);
    });
  find('#samples').append(create('button', { className: 'button', onclick }, label));
}
find('#shapes').onsubmit = (event) => {
  event.preventDefault();
  begin((signal) => compare(held.files, signal));
};
