const { join } = require('node:path');
const sharp = require('sharp');
const { useDemo } = require('./demo-page.cjs');

const open = useDemo();

const plain = (width, height, background) =>
  sharp({ create: { width, height, channels: 3, background } }).png();

/** 11×11 like the grid, and black but for the pixel in the middle. */
const dot = async () => ['dot.png', await plain(1, 1, 'white').extend(5).toBuffer()];

const flower = () =>
  sharp(join(__dirname, '../../node_modules/@upscalerjs/esrgan-slim/assets/fixture.png'))
    .resize(40, 30)
    .toBuffer();

/** The `[row, column]` of each white pixel of what became of the dot, counted from 1. */
const whites = async (demo) =>
  (await demo.reds('after')).flatMap((red, i) =>
    red === 255 ? [[Math.floor(i / 11) + 1, (i % 11) + 1]] : [],
  );

async function startDrawing(demo) {
  await demo.drop(await dot());
  await demo.press('Dilate');
  await demo.press('Clear');
}

async function centreOf(locator) {
  const { x, y, width, height } = await locator.boundingBox();
  return { x: x + width / 2, y: y + height / 2 };
}

const DIAGONAL = Array.from({ length: 11 }, (_, i) => [i + 1, i + 1]);

describe('in a low window, with a mouse and a keyboard', () => {
  let demo, page;
  beforeAll(async () => {
    demo = await open({ viewport: { width: 1366, height: 650 } });
    ({ page } = demo);
  });

  test('the page is isolated, and shows the build, the threads and every rate', async () => {
    await demo.timed();
    expect(await page.evaluate(() => crossOriginIsolated)).toBe(true);
    const threads = await page.evaluate(() => Math.min(navigator.hardwareConcurrency, 8));
    expect(await page.textContent('#eager .build')).toMatch(
      new RegExp(`^relaxed-simd.*, ${threads} thread`),
    );
    for (const lane of ['compiled', 'eager', 'incumbent']) {
      expect(await page.textContent(`#${lane} .figures`)).toMatch(/^[\d.]+ fps[\d.]+ ms$/);
    }
    expect(await demo.isInSight('#race')).toBe(true);
  });

  test('all computing is in workers', async () => {
    const fetched = await page.evaluate(() =>
      performance.getEntriesByType('resource').map(({ name }) => name),
    );
    expect(fetched.filter((name) => name.endsWith('.wasm'))).toEqual([]);
    expect(page.workers().length).toBeGreaterThanOrEqual(3);
  });

  test("the pose has all its joints, each on the sample's figure", async () => {
    await demo.press('Body pose');
    const joints = await demo.points();
    expect(joints).toHaveLength(17);
    // The nose, the hands and the ankles, as fractions of the picture.
    const landmarks = { 0: [0.47, 0.1], 9: [0.75, 0.44], 10: [0.23, 0.43], 16: [0.5, 0.91] };
    for (const [index, [x, y]] of Object.entries(landmarks)) {
      expect(Math.hypot(joints[index][0] / 640 - x, joints[index][1] / 640 - y)).toBeLessThan(0.05);
    }
  });

  test('the landmarks follow a face that is moved and turned', async () => {
    await demo.press('Face landmarks');
    const before = await demo.points();
    expect(before).toHaveLength(468);
    const sample = await page.$eval('#before canvas', (canvas) => canvas.toDataURL().split(',')[1]);
    const turned = await sharp(Buffer.from(sample, 'base64')).rotate(30).toBuffer();
    const centre = (await sharp(turned).metadata()).width / 2;
    await demo.drop(['face.png', await sharp(turned).extend({ left: 200 }).toBuffer()]);

    const [cos, sin] = [Math.cos(Math.PI / 6), Math.sin(Math.PI / 6)];
    const errors = (await demo.points()).map(([x, y], i) => {
      const [u, v] = before[i].map((position) => position - 128);
      return Math.hypot(200 + centre + u * cos - v * sin - x, centre + u * sin + v * cos - y);
    });
    expect(errors).toHaveLength(468);
    // The face is about 180 pixels wide.
    expect(errors.reduce((sum, error) => sum + error) / errors.length).toBeLessThan(5);
  });

  test.each(['Body pose', 'Face landmarks'])('%s says when nobody is there', async (model) => {
    await demo.drop(await dot());
    await demo.press(model);
    await demo.caption('after', 'nobody found');
    expect(await demo.points()).toEqual([]);
  });

  test('a dot dilates into the L that is drawn, and follows the stroke', async () => {
    await startDrawing(demo);
    expect(await demo.isInSight('#element')).toBe(true);
    await demo.cell(3, 5).hover();
    await page.mouse.down();
    await demo.cell(5, 5).hover();
    await demo.shown();
    const upright = [3, 4, 5].map((row) => [row, 5]);
    expect(await whites(demo)).toEqual(upright);
    await demo.cell(5, 6).hover();
    await page.mouse.up();
    await demo.shown();
    expect(await whites(demo)).toEqual([...upright, [5, 6]]);
  });

  test('results keep coming while the element changes faster than they are computed', async () => {
    await demo.drop(['large.png', await plain(512, 512, 'grey').toBuffer()]);
    await page.evaluate(async () => {
      const stroke = setInterval(() => document.querySelector('#grid input').click());
      await new Promise((resolve) => {
        const caption = document.querySelector('#after figcaption');
        new MutationObserver(resolve).observe(caption, { childList: true });
      });
      clearInterval(stroke);
    });
    await demo.caption('after', '512×512');
  });

  test('the grid is one stop for Tab, and the arrow keys move within it', async () => {
    await startDrawing(demo);
    await demo.cell(6, 6).focus();
    const keys = ['Home', 'ArrowLeft', 'Space', 'ArrowDown', 'ArrowRight', 'Space', 'Tab'];
    for (const key of keys) await page.keyboard.press(key);
    expect(await page.textContent(':focus')).toBe('Disc');
    await page.keyboard.press('Shift+Tab');
    expect(await page.getAttribute(':focus', 'aria-label')).toBe('Row 7, column 2');
    await page.keyboard.press('Shift+Tab');
    expect(await page.getAttribute(':focus', 'value')).toBe('dilate');
    await demo.shown();
    expect((await whites(demo)).join(' ')).toBe('6,1 7,2');
  });

  test('an empty element leaves the photo unchanged, and the caption says why', async () => {
    await demo.drop(['flower.png', await flower()]);
    await demo.press('Clear');
    for (const effect of ['Open', 'Close']) {
      await demo.press(effect);
      await demo.caption('after', 'the element is empty');
      expect(await demo.reds('after')).toEqual(await demo.reds('before'));
    }
  });

  test('an element that misses its centre opens downwards and closes upwards', async () => {
    await demo.cell(1, 2).click();
    await demo.cell(3, 1).click();
    const photo = await demo.reds('before');
    for (const [effect, sign] of Object.entries({ Open: -1, Close: 1 })) {
      await demo.press(effect);
      const changes = (await demo.reds('after')).map((red, i) => Math.sign(red - photo[i]));
      expect(new Set(changes)).toEqual(new Set([0, sign]));
    }
  });

  test('each effect changes a chosen photo in its own way', async () => {
    const buffer = await flower();
    await demo.press('Disc');
    await page.setInputFiles('#file', { name: 'flower.png', mimeType: 'image/png', buffer });
    const effects = await page.locator('#effects fieldset + fieldset label').allTextContents();
    const pictures = new Set([String(await demo.reds('before'))]);
    for (const effect of effects) {
      await demo.press(effect);
      pictures.add(String(await demo.reds('after')));
    }
    expect(pictures.size).toBe(12);
  });

  test.each([
    [1, 20],
    [20, 1],
    [3, 2],
  ])('a %i×%i photo keeps its colour when it is enlarged', async (width, height) => {
    await demo.drop(['thin.png', await plain(width, height, '#c86432').toBuffer()]);
    for (const effect of ['DepthToSpace', 'ESRGAN']) {
      await demo.press(effect);
      await demo.caption('after', `${effect}, ${2 * width}×${2 * height}`);
      expect((await demo.reds('after')).filter((red) => Math.abs(red - 0xc8) > 5)).toEqual([]);
    }
  });

  test('a slow job shows that it is working', async () => {
    await page.evaluate(() => {
      const { postMessage } = Worker.prototype;
      Worker.prototype.postMessage = function (job) {
        Worker.prototype.postMessage = postMessage;
        globalThis.release = () => this.postMessage(job);
      };
    });
    await page.getByText('Blur').click();
    await page.waitForSelector('#working');
    await page.evaluate(() => globalThis.release());
    await demo.shown();
    expect(await page.isVisible('#working')).toBe(false);
  });

  test('the photo that is chosen last is shown, though an earlier one loads later', async () => {
    await page.evaluate(() => {
      const decode = createImageBitmap;
      const held = new Promise((resolve) => (globalThis.release = resolve));
      globalThis.createImageBitmap = (file) => {
        if (file.name !== 'large.png') return decode(file);
        return (globalThis.late = held.then(() => decode(file)));
      };
    });
    await demo.drop(['large.png', await plain(900, 600, 'red').toBuffer()], await dot());
    await page.evaluate(() => (globalThis.release(), globalThis.late));
    await demo.press('Sharpen');
    await demo.timed();
    expect(await page.textContent('#before figcaption')).toBe('Photo, 11×11');
  });

  test.each(['width="40" height="20"', 'viewBox="0 0 40 20"'])(
    'an SVG of %s opens',
    async (size) => {
      const svg = `<svg xmlns="http://www.w3.org/2000/svg" ${size}>
      <rect width="20" height="20" fill="#500"/></svg>`;
      await demo.drop(['drawing.svg', svg, 'image/svg+xml']);
      expect(await page.textContent('#before figcaption')).toBe('Photo, 512×256');
      const reds = await demo.reds('before');
      expect([reds[0], reds.at(-1)]).toEqual([0x55, 255]);
    },
  );

  test('a file that is no image is named in sight, as text, and the picture stays', async () => {
    const before = await demo.reds('after');
    await demo.drop(['<img src=x>.jpg', 'no picture']);
    expect(await demo.problem()).toMatch(/^<img src=x>.jpg is not an image/);
    expect(await demo.isInSight('#problem')).toBe(true);
    expect(await demo.reds('after')).toEqual(before);
  });

  test('the camera gives frame after frame, until it is turned off or lost', async () => {
    await page.evaluate(() => {
      const getUserMedia = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
      navigator.mediaDevices.getUserMedia = async (wishes) =>
        (globalThis.stream = await getUserMedia(wishes));
    });
    await demo.press('Camera');
    await demo.caption('after', 'shown at');
    const first = await page.$eval('#after canvas', (canvas) => canvas.toDataURL());
    await page.waitForFunction(
      (frame) => document.querySelector('#after canvas').toDataURL() !== frame,
      first,
    );
    await demo.press('Camera');
    await demo.caption('before', 'Photo');
    expect(await page.evaluate(() => globalThis.stream.active)).toBe(false);

    await demo.press('Camera');
    await page.evaluate(() => globalThis.stream.getTracks()[0].dispatchEvent(new Event('ended')));
    expect(await demo.problem()).toMatch(/^The camera was unplugged/);
    await demo.caption('before', 'Photo');
    expect(await page.getAttribute('#camera', 'aria-pressed')).toBe('false');
  });

  afterAll(() => page.close());
});

describe('on a phone', () => {
  let demo, page;
  beforeAll(async () => {
    demo = await open({ viewport: { width: 375, height: 667 }, hasTouch: true, isMobile: true });
    ({ page } = demo);
  });
  beforeEach(() => startDrawing(demo));

  test('a tap toggles a cell once', async () => {
    await demo.cell(2, 3).tap();
    expect(await demo.setCells()).toEqual([[2, 3]]);
    await demo.cell(2, 3).tap();
    expect(await demo.setCells()).toEqual([]);
  });

  test('a quick swipe draws a line with no gaps', async () => {
    await page.locator('#grid').scrollIntoViewIfNeeded();
    const screen = await page.context().newCDPSession(page);
    const touch = (type, ...touchPoints) =>
      screen.send('Input.dispatchTouchEvent', { type, touchPoints });
    await touch('touchStart', await centreOf(demo.cell(1, 1)));
    await touch('touchMove', await centreOf(demo.cell(11, 11)));
    await touch('touchEnd');
    await demo.shown();
    expect(await demo.setCells()).toEqual(DIAGONAL);
    expect(await whites(demo)).toEqual(DIAGONAL);
  });

  test.each([
    ['upright', { width: 375, height: 667 }],
    ['on its side', { width: 667, height: 375 }],
  ])('held %s, it shows the grid, the result and the rates at once', async (_, size) => {
    await page.setViewportSize(size);
    await page.locator('#grid').scrollIntoViewIfNeeded();
    for (const part of ['#grid', '#after', '#race']) {
      expect([part, await demo.isInSight(part)]).toEqual([part, true]);
    }
    expect((await page.locator('#after canvas').boundingBox()).height).toBeGreaterThan(200);
  });
});
