// What the page offers, by the names that tasks.mjs knows.
import { body, face } from '../../node_modules/@vladmandic/human/src/sample.ts';
import flower from '../../node_modules/@upscalerjs/esrgan-slim/assets/samples/4x/result.png';
import { create, find } from './dom.mjs';

const jpegUrl = (base64) => `data:image/jpeg;base64,${base64}`;

/**
 * `size` is the longest side to work at, `budgetMs` how long each backend is timed for, and `sample`
 * the picture to use until the visitor brings one.
 */
const DEFAULTS = { size: 512, budgetMs: 100, sample: flower };

const GROUPS = [
  {
    title: 'Models',
    size: 640,
    budgetMs: 500,
    choices: {
      face: { label: 'Face landmarks', sample: jpegUrl(face) },
      pose: { label: 'Body pose', sample: jpegUrl(body) },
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

/** Returns the function that reads the choice: its name, label and settings. */
export function addMenu(onChange) {
  const button = ([value, { label }]) =>
    create(
      'label',
      { className: 'button' },
      create('input', { type: 'radio', name: 'choice', value }),
      label,
    );
  for (const { title, choices } of GROUPS) {
    find('#effects').append(
      create('fieldset', {}, create('legend', {}, title), ...Object.entries(choices).map(button)),
    );
  }
  find('[name=choice]').checked = true;
  find('#effects').onchange = onChange;

  return () => {
    const name = find('[name=choice]:checked').value;
    const { choices, ...group } = GROUPS.find((each) => name in each.choices);
    return { name, ...DEFAULTS, ...group, ...choices[name] };
  };
}
