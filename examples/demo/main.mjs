// Wires the page's controls to what it shows.
import { find } from './dom.mjs';
import { editElement } from './element-editor.mjs';
import { addMenu } from './menu.mjs';
import { render } from './render.mjs';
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
  showBusy({ result: true });
  try {
    const read = await source.reader(choice);
    await render({ choice, element: readElement(), isLive, read }, signal);
  } catch (error) {
    if (signal.aborted) return;
    showProblem(error.message);
    showBusy({});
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

const openPhoto = (file) => file && switchSource(source.usePhoto(file));
const onCameraLost = () => refresh('The camera was unplugged, or its permission was withdrawn.');

find('#camera').onclick = () => {
  if (!source.isLive) return switchSource(source.startCamera(onCameraLost));
  source.stopCamera();
  refresh();
};
find('#file').onchange = ({ target }) => {
  openPhoto(target.files[0]);
  target.value = ''; // So that the same file can be chosen again.
};
find('#problem').onclick = () => showProblem('');
document.ondragover = (event) => event.preventDefault();
document.ondrop = (event) => {
  event.preventDefault();
  openPhoto(event.dataTransfer.files[0]);
};
refresh();
