// Decodes a photo into upright, opaque, 8-bit RGB at a size that is quick to work on.
const { readFile } = require('node:fs/promises');
const sharp = require('sharp');
const { FILE_PROBLEMS } = require('../file-problems.cjs');

const WORKING_SIZE = 512;

async function decode(bytes) {
  const image = sharp(bytes, { autoOrient: true });
  const original = (await image.metadata()).autoOrient;
  const { data, info } = await image
    .resize(WORKING_SIZE, WORKING_SIZE, { fit: 'inside', withoutEnlargement: true })
    .flatten({ background: 'white' })
    .toColourspace('srgb')
    .raw()
    .toBuffer({ resolveWithObject: true });
  return { data, width: info.width, height: info.height, original };
}

/** Resolves to `{data, width, height}`, and to the `original` size. Its errors are one line. */
async function readPhoto(path) {
  try {
    // Given a path, sharp would take brackets at its end for options.
    return await decode(await readFile(path));
  } catch (cause) {
    const problem =
      FILE_PROBLEMS[cause.code] ?? cause.message.split('\n')[0].replace(/^Input buffer/i, 'it');
    throw new Error(`cannot read ${JSON.stringify(path)} as an image: ${problem}`, { cause });
  }
}

module.exports = { readPhoto };
