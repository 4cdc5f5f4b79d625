// Wires the page's controls to the two backends.
import samplePhoto from '../../node_modules/@upscalerjs/esrgan-slim/assets/samples/4x/result.png';
import { create, find } from './dom.mjs';
import { editElement } from './element-editor.mjs';
import { Engine } from './engine.mjs';
import { MENU } from './menu.mjs';
import { Source } from './source.mjs';
import { showPicture, showTimes } from './view.mjs';

const TIMING_BUDGET_MS = 60;

const source = new Source();
const ours = new Engine('ours');
const incumbent = new Engine('incumbent');
let currentRender;

async function render(signal) {
  const effect = find('[name=effect]:checked').value;
  const { effects, size, pixelated, usesElement } = MENU.find((group) => effect in group.effects);
  find('#element').disabled = !usesElement;
  find('#camera').ariaPressed = source.isLive;
  find('main').ariaBusy = true;

  const nextJob = (budgetMs) => ({
    effect,
    pixels: source.read(size),
    element: readElement(),
    budgetMs,
  });
  async function show(job, theirs) {
    const reply = await ours.run(job, signal);
    showPicture('before', source.isLive ? 'Camera' : 'Photo', job.pixels, pixelated);
    showPicture('after', effects[effect], reply.pixels, pixelated);
    showTimes(reply, theirs);
    return reply;
  }

  // One after the other, so that neither takes a core from the other.
  const job = nextJob(TIMING_BUDGET_MS);
  const reply = await show(job);
  const theirs = await incumbent.run(job, signal);
  showTimes(reply, theirs);
  find('main').ariaBusy = false;
  while (source.isLive) {
    await show(nextJob(), theirs);
    await new Promise(requestAnimationFrame);
  }
}

/** Makes a change, then renders afresh in place of whatever was under way. */
async function update(change) {
  try {
    await change?.();
    find('#problem').textContent = '';
    currentRender?.abort();
    currentRender = new AbortController();
    await render(currentRender.signal);
  } catch (error) {
    if (error.name !== 'AbortError') find('#problem').textContent = error.message;
  }
}

function addMenu() {
  const choice = ([value, label]) =>
    create(
      'label',
      { className: 'button' },
      create('input', { type: 'radio', name: 'effect', value }),
      label,
    );
  for (const { title, effects } of MENU) {
    find('#effects').append(
      create('fieldset', {}, create('legend', {}, title), ...Object.entries(effects).map(choice)),
    );
  }
  find('[name=effect]').checked = true;
  find('#effects').onchange = () => update();
}

const openPhoto = (file) => file && update(() => source.usePhoto(file));

const sample = await (await fetch(samplePhoto)).blob();
await source.usePhoto(sample);
addMenu();
const readElement = editElement(() => update());
find('#camera').onclick = () =>
  update(() => (source.isLive ? source.stopCamera() : source.startCamera()));
find('#file').onchange = ({ target }) => {
  openPhoto(target.files[0]);
  target.value = ''; // So that the same file can be chosen again.
};
document.ondragover = (event) => event.preventDefault();
document.ondrop = (event) => {
  event.preventDefault();
  openPhoto(event.dataTransfer.files[0]);
};
update();
