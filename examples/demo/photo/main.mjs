// Wires the page's controls to what it shows.
import { find, onFiles } from '../dom.mjs';
import { editElement } from './element-editor.mjs';
import { addMenu } from './menu.mjs';
import { render, renderFailure, renderStart } from './render.mjs';
import { Source } from './source.mjs';
import { showBusy, showEditor, showProblem } from './view.mjs';

const source = new Source();
const readChoice = addMenu(() => refresh());
const readElement = editElement(() => refresh());
let rendering;

/** Renders afresh, in place of whatever was under way, and shows `problem` if there is one. */
async function refresh(problem = '') {
  rendering?.abort();
  const { signal } = (rendering = new AbortController());
  const choice = readChoice();
  const { isLive } = source;
  showEditor(choice.usesElement);
  find('#camera').ariaPressed = isLive;
  showProblem(problem);
  renderStart();
  try {
    const feed = await source.reader(choice);
    signal.throwIfAborted();
    const isChosen = () => readChoice().name === choice.name;
    await render({ choice, element: readElement(), isChosen, isLive, ...feed }, signal);
  } catch (error) {
    if (!signal.aborted) renderFailure(choice, error);
  }
}

/** If the new source does not open, the old one stays. */
function switchSource(opening) {
  rendering.abort();
  showBusy({ result: true });
  opening.then(
    () => refresh(),
    (error) => error.name === 'AbortError' || refresh(error.message),
  );
}

const onCameraLost = () => refresh('The camera was unplugged, or its permission was withdrawn.');

find('#camera').onclick = () => {
  if (!source.isLive) return switchSource(source.startCamera(onCameraLost));
  source.stopCamera();
  refresh();
};
onFiles(([file]) => switchSource(source.usePhoto(file)));
find('#retry').onclick = () => refresh();
find('#problem').onclick = () => showProblem('');
refresh();
