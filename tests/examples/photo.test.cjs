const { mkdtempSync, rmSync, writeFileSync } = require('node:fs');
const { tmpdir } = require('node:os');
const { join } = require('node:path');
const sharp = require('sharp');
const { readPhoto } = require('../../examples/contact-sheet/photo.cjs');

const folder = mkdtempSync(join(tmpdir(), 'photos-'));
afterAll(() => rmSync(folder, { recursive: true }));

const ORANGE = { r: 200, g: 100, b: 50 };
const plain = (width, height, background = ORANGE) =>
  sharp({ create: { width, height, channels: 'alpha' in background ? 4 : 3, background } });

function save(bytes, name = 'photo') {
  writeFileSync(join(folder, name), bytes);
  return join(folder, name);
}
const read = async (image, name) => readPhoto(save(await image.toBuffer(), name));

function expectPixel({ data, width, height }, index, expected, tolerance = 0) {
  expect(data.length).toBe(3 * width * height);
  expected.forEach((value, i) =>
    expect(Math.abs(data[3 * index + i] - value)).toBeLessThanOrEqual(tolerance),
  );
}

const grey = (alpha) => plain(6, 4, { r: 90, g: 90, b: 90, ...alpha });

test.each([
  ['grey', grey().toColourspace('b-w').png(), [90, 90, 90], 0],
  ['16-bit grey', grey().toColourspace('grey16').png(), [90, 90, 90], 1],
  ['transparent grey', grey({ alpha: 0 }).toColourspace('b-w').png(), [255, 255, 255], 0],
  ['half transparent', plain(6, 4, { ...ORANGE, alpha: 0.5 }).png(), [227, 177, 152], 1],
  ['16-bit', plain(6, 4).toColourspace('rgb16').png(), [200, 100, 50], 1],
  [
    '16-bit transparent',
    plain(6, 4, { ...ORANGE, alpha: 0 })
      .toColourspace('rgb16')
      .png(),
    [255, 255, 255],
    0,
  ],
  ['palette', plain(6, 4).gif(), [200, 100, 50], 0],
  // A round trip through a printer's profile shifts colours; misread inks would invert them.
  ['CMYK', plain(6, 4).withIccProfile('cmyk').jpeg(), [200, 100, 50], 20],
])('a %s photo becomes 8-bit RGB on white', async (_, image, colour, tolerance) => {
  expectPixel(await read(image), 0, colour, tolerance);
});

test('a photo is turned upright as its EXIF says', async () => {
  const blackLeft = plain(16, 16).extend({ left: 16, background: 'black' });
  const photo = await read(blackLeft.withMetadata({ orientation: 6 }).jpeg());
  expect(photo).toMatchObject({ width: 16, height: 32, original: { width: 16, height: 32 } });
  expectPixel(photo, 0, [0, 0, 0], 4);
  expectPixel(photo, 16 * 32 - 1, [200, 100, 50], 4);
});

test.each([
  [1, 1, 1, 1],
  [4000, 1, 512, 1],
  [2, 3000, 1, 512],
  [6000, 4000, 512, 341],
])('%i×%i is worked on at %i×%i', async (fullWidth, fullHeight, width, height) => {
  const original = { width: fullWidth, height: fullHeight };
  expect(await read(plain(fullWidth, fullHeight).jpeg())).toMatchObject({
    width,
    height,
    original,
  });
});

test('any file name will do', async () => {
  expectPixel(await read(plain(2, 2).png(), `-ü <b>&'"$(x).jpg[1]`), 0, [200, 100, 50]);
});

test.each([
  ['a missing file', () => join(folder, 'missing\n.jpg'), /no such file$/],
  ['a folder', () => folder, /it is a folder$/],
  ['text', () => save('no picture'), /unsupported image format$/],
  ['an empty file', () => save(''), /is empty$/],
  [
    'half a JPEG',
    async () => save((await plain(640, 480).jpeg().toBuffer()).subarray(0, 1000)),
    /premature end/i,
  ],
])('%s gets one line that says why', async (_, makePath, reason) => {
  const { message } = await readPhoto(await makePath()).catch((error) => error);
  expect(message).toMatch(/^cannot read ".+" as an image: .+$/);
  expect(message).toMatch(reason);
});
