// Runs a visitor's model off the page's thread: on our package, or on the peer.
import { formatOf } from '../../model-report/formats.mjs';
import { measure, timeModel } from '../../model-report/measure.mjs';
import { openModel } from '../../model-report/open.mjs';
import { expose } from '../remote.mjs';
import { askFor, modelFiles } from './files.mjs';
import { PEER_OPENERS } from './peers.mjs';

/** `loadModel` asks a programmer for an option, where a visitor has to drop a file. */
function reword(error) {
  const [, path] =
    /weights are in "(.*)"\. Give that file in externalData/s.exec(error.message) ?? [];
  throw path === undefined ? error : askFor(path);
}

async function measureOurs(dropped, shapes) {
  return measure(await openModel(modelFiles(dropped)).catch(reword), shapes);
}

/** The peer gets our feeds, and is asked for our number of threads. */
async function timePeer(dropped, feeds, ourInfo) {
  const files = modelFiles(dropped);
  const peer = await PEER_OPENERS[formatOf(files.name)](files, ourInfo);
  await peer.run(feeds);
  return { info: peer.info, ms: await timeModel(peer, feeds) };
}

expose({ measureOurs, timePeer });
