// Lays labelled pictures out as one PNG.
import { fileURLToPath } from 'node:url';
import sharp from 'sharp';

const COLUMNS = 4;
const CELL = 384;
const GAP = 20;
const HEADING_HEIGHT = 84;
const CAPTION_HEIGHT = 76;
const COLOURS = { sheet: '#14171c', cell: '#1e232b', strong: '#f3f5f8', weak: '#9aa6b5' };

// Our own font, so that labels appear on a machine that has none.
const fontfile = fileURLToPath(import.meta.resolve('dejavu-fonts-ttf/ttf/DejaVuSans.ttf'));

const asMarkup = (text) => text.replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`);

async function label(text, size, colour, left, top) {
  const markup = `<span foreground="${colour}">${asMarkup(text)}</span>`;
  const options = { text: markup, font: `DejaVu Sans ${size}px`, fontfile, rgba: true };
  return { input: await sharp({ text: options }).png().toBuffer(), left, top };
}

async function picture({ pixels: { data, width, height }, pixelated }, left, top) {
  const input = await sharp(data, { raw: { width, height, channels: 4 } })
    .resize(CELL, CELL, {
      fit: 'contain',
      background: COLOURS.cell,
      kernel: pixelated ? 'nearest' : 'lanczos3',
    })
    .png()
    .toBuffer();
  return { input, left, top };
}

function cell(panel, index) {
  const left = GAP + (index % COLUMNS) * (CELL + GAP);
  const top = HEADING_HEIGHT + Math.floor(index / COLUMNS) * (CELL + CAPTION_HEIGHT);
  return [
    picture(panel, left, top),
    label(panel.title, 17, COLOURS.strong, left, top + CELL + 10),
    ...panel.captions.map((caption, i) =>
      label(caption, 14, COLOURS.weak, left, top + CELL + 34 + 19 * i),
    ),
  ];
}

/** Each of `panels` is `{pixels, pixelated, title, captions}`. Resolves to the PNG's bytes. */
export async function drawSheet(heading, subheading, panels) {
  const layers = await Promise.all([
    label(heading, 24, COLOURS.strong, GAP, GAP),
    label(subheading, 15, COLOURS.weak, GAP, GAP + 33),
    ...panels.flatMap(cell),
  ]);
  const width = GAP + COLUMNS * (CELL + GAP);
  const height =
    HEADING_HEIGHT + Math.ceil(panels.length / COLUMNS) * (CELL + CAPTION_HEIGHT) + GAP / 2;
  return sharp({ create: { width, height, channels: 3, background: COLOURS.sheet } })
    .composite(layers)
    .png()
    .toBuffer();
}
