// What the page offers, by the names that tasks.mjs knows.
import { body, face } from '../../../node_modules/@vladmandic/human/src/sample.ts';
import flower from '../../../node_modules/@upscalerjs/esrgan-slim/assets/samples/4x/result.png';
import { create, find } from '../dom.mjs';

const jpegUrl = (base64) => `data:image/jpeg;base64,${base64}`;

/**
 * `size` is the longest side to work at, `budgetMs` how long each backend is timed for, and `sample`
 * the picture to use until the visitor brings one. A model says `ifNothing` where it finds nothing.
 */
const DEFAULTS = { size: 512, budgetMs: 100, sample: flower };

const GROUPS = [
  {
    title: 'Models',
    size: 640,
    budgetMs: 500,
    choices: {
      face: { label: 'Face landmarks', sample: jpegUrl(face), ifNothing: 'No face was found.' },
      pose: {
        label: 'Body pose',
        sample: jpegUrl(body),
        ifNothing: 'No person was found. The head and shoulders must show.',
      },
    },
  },
  {
    title: 'Enlarge a thumbnail 2×',
    size: 128,
    pixelated: true,
    choices: { enlarge: { label: 'DepthToSpace' }, upscale: { label: 'ESRGAN' } },
  },
  {
    title: 'Depthwise filters',
    choices: {
      edges: { label: 'Edges' },
      blur: { label: 'Blur' },
      sharpen: { label: 'Sharpen' },
      emboss: { label: 'Emboss' },
    },
  },
  {
    title: 'Morphology',
    usesElement: true,
    choices: {
      dilate: { label: 'Dilate' },
      erode: { label: 'Erode' },
      open: { label: 'Open' },
      close: { label: 'Close' },
      outline: { label: 'Outline' },
    },
  },
];

function buttonsOf({ title, choices }) {
  const button = ([value, { label }]) => {
    const radio = create('input', { type: 'radio', name: 'choice', value });
    return create('label', { className: 'button' }, radio, label);
  };
  return create(
    'fieldset',
    {},
    create('legend', {}, title),
    ...Object.entries(choices).map(button),
  );
}

function optionsOf({ title, choices }) {
  const option = ([value, { label }]) => create('option', { value }, label);
  return create('optgroup', { label: title }, ...Object.entries(choices).map(option));
}

/**
 * Adds buttons, and a list that takes their place on a small screen. Returns the function that reads
 * the choice: its name, label and settings.
 */
export function addMenu(onChange) {
  const [buttons, list] = [find('#effects'), find('#effect-list')];
  buttons.append(...GROUPS.map(buttonsOf));
  list.append(...GROUPS.map(optionsOf));
  const choose = (name) => (list.form.elements.choice.value = list.value = name);
  choose(list.value);
  buttons.onchange = list.onchange = ({ target }) => {
    choose(target.value);
    onChange();
  };

  return () => {
    const { choices, ...group } = GROUPS.find((each) => list.value in each.choices);
    return { name: list.value, ...DEFAULTS, ...group, ...choices[list.value] };
  };
}
