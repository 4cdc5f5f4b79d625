const { existsSync, writeFileSync } = require('node:fs');
const sharp = require('sharp');
const { useStart } = require('./start.cjs');

const { inFolder, start } = useStart();

/** A square of the sheet's panel, in RGB. */
function panel(index, { left = 0, top = 0, size = 384 } = {}) {
  const corner = {
    left: 20 + 404 * (index % 4) + left,
    top: 84 + 460 * Math.floor(index / 4) + top,
  };
  return sharp(inFolder('contact-sheet.png'))
    .extract({ ...corner, width: size, height: size })
    .removeAlpha()
    .raw()
    .toBuffer();
}

const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;
const distance = (a, b) => mean(Array.from(a, (value, i) => Math.abs(value - b[i])));

test('the default photo gives a sheet on which each effect shows', async () => {
  const { status, stdout, stderr } = start();
  expect({ status, stderr }).toMatchObject({ status: 0 });
  expect(stdout).toMatch(/^Build: [a-z-]+, \d+ threads?$/m);
  expect(stdout.match(/ ms +[\d.]+ ms +[\d.]+×/g)).toHaveLength(6);
  expect(stdout.match(/( +[\d.]+ ms){3} +[\d.]+×/g)).toHaveLength(5);

  const [photo, dilated, eroded, edges, detail, ...enlarged] = await Promise.all(
    [0, 1, 2, 3, 4, 5, 6].map((index) => panel(index)),
  );
  expect(mean(dilated)).toBeGreaterThan(mean(photo) + 10);
  expect(mean(eroded)).toBeLessThan(mean(photo) - 10);
  expect(distance(edges, photo)).toBeGreaterThan(50);
  for (const each of enlarged) {
    expect(distance(each, detail)).toBeGreaterThan(1);
    expect(distance(each, detail)).toBeLessThan(6);
  }
  const [hidden, learnt] = await Promise.all(
    [2, 207].map((left) => panel(7, { left, top: 104, size: 175 })),
  );
  expect(mean(hidden)).toBeGreaterThan(50);
  expect(distance(learnt, hidden)).toBeLessThan(10);
});

test('a photo one pixel high works, named from where npm was called', async () => {
  const create = { width: 2000, height: 1, channels: 3, background: 'teal' };
  await sharp({ create }).toFile(inFolder('a <thin> & long one.png'));
  const { status, stdout, stderr } = start('a <thin> & long one.png', '--out', 'sheet.png');
  expect({ status, stderr }).toMatchObject({ status: 0 });
  expect(stdout).toContain('2000×1, working size 512×1');
  expect(await sharp(inFolder('sheet.png')).metadata()).toMatchObject({ format: 'png' });
});

test('a file that is no image gets one line, and no sheet', () => {
  writeFileSync(inFolder('notes.jpg'), 'no picture');
  const { status, stdout, stderr } = start('notes.jpg');
  expect({ status, stdout }).toEqual({ status: 1, stdout: '' });
  expect(stderr).toMatch(/^error: cannot read ".*notes.jpg" as an image: .+ \.onnx, .+\n$/);
  expect(existsSync(inFolder('contact-sheet.png'))).toBe(false);
});
