const { join } = require('node:path');
const sharp = require('sharp');
const { CAMERA_FPS, useDemo } = require('./demo-page.cjs');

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

async function startDrawing(demo, choose = 'press') {
  await demo.drop(await dot());
  await demo[choose]('Dilate');
  await demo.press('Clear');
}

async function centreOf(locator) {
  const { x, y, width, height } = await locator.boundingBox();
  return { x: x + width / 2, y: y + height / 2 };
}

const middleOf = (points) =>
  [0, 1].map((axis) => points.reduce((sum, point) => sum + point[axis], 0) / points.length);

const distance = ([x, y], [u, v]) => Math.hypot(x - u, y - v);

const DIAGONAL = Array.from({ length: 11 }, (_, i) => [i + 1, i + 1]);

describe('in a low window, with a mouse and a keyboard', () => {
  let demo, page;
  beforeAll(async () => {
    demo = await open({ viewport: { width: 1366, height: 650 } });
    ({ page } = demo);
    await demo.shown();
  });

  test('the page is isolated, and shows the build, the threads and every time', async () => {
    await demo.timed();
    expect(await page.evaluate(() => crossOriginIsolated)).toBe(true);
    const threads = await page.evaluate(() => Math.min(navigator.hardwareConcurrency, 8));
    expect(await page.textContent('#eager small')).toMatch(
      new RegExp(`^relaxed-simd.*, ${threads} thread`),
    );
    for (const lane of ['compiled', 'eager', 'incumbent']) {
      expect(await page.textContent(`#${lane} .time`)).toMatch(/^[\d.]+ ms$/);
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
    const [joints] = await demo.figures();
    expect(joints).toHaveLength(17);
    // The nose, the hands and the ankles, as fractions of the picture.
    const landmarks = { 0: [0.47, 0.1], 9: [0.75, 0.44], 10: [0.23, 0.43], 16: [0.5, 0.91] };
    for (const [index, [x, y]] of Object.entries(landmarks)) {
      expect(Math.hypot(joints[index][0] / 640 - x, joints[index][1] / 640 - y)).toBeLessThan(0.05);
    }
  });

  test('a person at full length has landmarks on the face', async () => {
    const figure = await demo.original();
    await demo.press('Face landmarks');
    const portrait = await demo.original();
    await demo.drop(['figure.png', figure]);
    const faces = await demo.figures();
    expect(faces).toHaveLength(1);
    expect(distance(middleOf(faces[0]), [0.48 * 640, 0.1 * 640])).toBeLessThan(15);
    await demo.drop(['portrait.png', portrait]);
  });

  test('each face of a group has its landmarks, whatever its size', async () => {
    const portrait = await demo.original();
    const [x, y] = middleOf((await demo.figures())[0]).map((position) => position / 256);
    // The left, the top and the side of each copy.
    const places = [
      [20, 40, 260],
      [320, 30, 120],
      [500, 60, 90],
      [350, 250, 70],
      [480, 240, 140],
    ];
    const copies = places.map(async ([left, top, side]) => ({
      input: await sharp(portrait).resize(side).toBuffer(),
      left,
      top,
    }));
    const group = plain(640, 400, '#dde').composite(await Promise.all(copies));
    await demo.drop(['group.png', await group.toBuffer()]);
    const found = (await demo.figures()).map(middleOf).sort(([a], [b]) => a - b);
    const expected = places
      .map(([left, top, side]) => [left + x * side, top + y * side])
      .sort(([a], [b]) => a - b);
    expect(found).toHaveLength(places.length);
    found.forEach((middle, i) => expect(distance(middle, expected[i])).toBeLessThan(6));
    await demo.drop(['portrait.png', portrait]);
  });

  test('a few stray joints are no person', async () => {
    // The network is sure of the portrait's nose and eyes, and of nothing else.
    await demo.press('Body pose');
    expect(await demo.figures()).toEqual([]);
    expect(await demo.notice()).toMatch(/^No person was found/);
  });

  test('the landmarks follow a face that is moved and turned', async () => {
    await demo.press('Face landmarks');
    const [before] = await demo.figures();
    expect(before).toHaveLength(468);
    const turned = await sharp(await demo.original())
      .rotate(30)
      .toBuffer();
    const centre = (await sharp(turned).metadata()).width / 2;
    await demo.drop(['face.png', await sharp(turned).extend({ left: 200 }).toBuffer()]);

    const [cos, sin] = [Math.cos(Math.PI / 6), Math.sin(Math.PI / 6)];
    const errors = (await demo.figures()).flat().map(([x, y], i) => {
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
    expect(await demo.notice()).toMatch(/^No (person|face) was found/);
    expect(await demo.isInSight('#notice')).toBe(true);
    expect(await demo.figures()).toEqual([]);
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

  test('an empty element leaves the photo unchanged, says why, and is not timed', async () => {
    await demo.drop(['flower.png', await flower()]);
    await demo.press('Clear');
    for (const effect of ['Open', 'Close']) {
      await demo.press(effect);
      await demo.timed();
      expect(await demo.notice()).toMatch(/^The element is empty/);
      expect(await page.innerText('#race')).not.toMatch(/\d/);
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
    await page.locator('#effects').getByText('Blur').click();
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

  test('the camera gives frame after frame at its own rate, until it is turned off or lost', async () => {
    await page.evaluate(() => {
      const getUserMedia = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
      navigator.mediaDevices.getUserMedia = async (wishes) =>
        (globalThis.stream = await getUserMedia(wishes));
    });
    await demo.press('Camera');
    await demo.caption('after', 'shown at');
    const { shown, given } = await page.evaluate(async () => {
      const frames = () => globalThis.stream.getTracks()[0].stats.totalFrames;
      const counts = { shown: 0, given: -frames() };
      const observer = new MutationObserver(() => counts.shown++);
      observer.observe(document.querySelector('#after figcaption'), { childList: true });
      await new Promise((resolve) => setTimeout(resolve, 1500));
      return { shown: counts.shown, given: counts.given + frames() };
    });
    // One frame may be on its way as the count starts.
    expect(shown).toBeLessThanOrEqual(given + 2);
    const [, rate] = /([\d.]+) fps/.exec(await page.textContent('#after figcaption'));
    expect(Number(rate)).toBeLessThan(1.25 * CAMERA_FPS);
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

  test('after Back, the controls and the result agree', async () => {
    await startDrawing(demo);
    await page.getByRole('link', { name: 'Your model' }).click();
    await page.waitForSelector('#drop');
    await page.goBack();
    await demo.timed();
    const marked = await page.textContent('#effects label:has(:checked)');
    expect(await page.textContent('#after figcaption')).toContain(marked);
    expect(await page.textContent('#effect-list :checked')).toBe(marked);
    expect(await page.isVisible('#element')).toBe(marked === 'Dilate');
  });

  afterAll(() => page.close());
});

describe('on a phone', () => {
  let demo, page;
  beforeAll(async () => {
    demo = await open({ viewport: { width: 375, height: 667 }, hasTouch: true, isMobile: true });
    ({ page } = demo);
    await demo.shown();
  });
  beforeEach(() => startDrawing(demo, 'pick'));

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
  ])('held %s, it shows the grid, the result and the times at once', async (_, size) => {
    await page.setViewportSize(size);
    await page.locator('#grid').scrollIntoViewIfNeeded();
    for (const part of ['#grid', '#after', '#race']) {
      expect([part, await demo.isInSight(part)]).toEqual([part, true]);
    }
    expect((await page.locator('#after canvas').boundingBox()).height).toBeGreaterThan(200);
  });

  test.each([
    [375, 553],
    [568, 320],
  ])(
    'at %i×%i, all is in sight with no scrolling, and so are the threads',
    async (width, height) => {
      await page.setViewportSize({ width, height });
      await demo.press('Disc');
      for (const [effect, ...more] of [['Dilate', '#grid', '#presets'], ['Edges']]) {
        await demo.pick(effect);
        await demo.timed();
        const parts = ['nav', '#source', '#effect-list', '#before', '#after', '#race', ...more];
        for (const part of parts) expect([part, await demo.isInSight(part)]).toEqual([part, true]);
        expect(await demo.spills()).toEqual([]);
      }
      const threads = await page.locator('.threads:visible').allTextContents();
      const [ours, , theirs] = threads.map((text) => parseInt(text));
      const terms = ours === theirs ? 'each' : `against ${theirs}`;
      expect(await page.innerText('#verdict')).toMatch(new RegExp(`on ${ours} threads? ${terms}$`));
    },
  );

  afterAll(() => page.close());
});

describe('on a bad network', () => {
  const TIME = expect.stringMatching(/^[\d.]+ ms$/);
  // Chromium has relaxed SIMD, so these names are never asked for on our behalf.
  const INCUMBENT_BINARY = /tfjs-backend-wasm(-threaded)?-simd-[^/]*\.wasm/;
  let demo;
  afterEach(() => demo.page.close());

  test('an effect does not wait for a model whose download has stalled', async () => {
    let onStall;
    const stalled = new Promise((resolve) => (onStall = resolve));
    demo = await open({ routes: [[/facemesh.*\.bin/, onStall]] });
    await stalled;
    await demo.press('Edges');
    await demo.timed();
    await demo.caption('after', 'Edges');
    expect(await demo.times()).toEqual([TIME, TIME, TIME]);
  });

  test.each([
    ["a model's weights", /movenet.*\.bin/, 'Body pose', 'movenet-lightning.bin'],
    ['a sample', /result.*\.png/, 'Edges', 'The sample photo'],
  ])(
    'if %s cannot be had, that is said in place of the last result',
    async (_, url, effect, name) => {
      demo = await open({
        routes: [[url, (route) => route.fulfill({ status: 503 }), { times: 1 }]],
      });
      await demo.shown();
      await demo.press(effect);
      expect(await demo.notice()).toBe(`${effect} failed. ${name} could not be downloaded.`);
      expect([await demo.figures(), Math.max(...new Set(await demo.reds('after')))]).toEqual([
        [],
        0,
      ]);
      expect(await demo.page.innerText('#race')).not.toMatch(/\d/);

      await demo.page.getByText('Try again').click();
      await demo.caption('after', '×');
      expect(await demo.page.isVisible('#notice')).toBe(false);
    },
  );

  test("if the peer's binary is blocked, its lane says so, and ours are timed", async () => {
    demo = await open({ routes: [[INCUMBENT_BINARY, (route) => route.abort()]] });
    await demo.timed();
    expect(await demo.times()).toEqual([TIME, TIME, 'failed']);
    expect(await demo.page.innerText('#verdict')).toBe(
      '@tensorflow/tfjs-backend-wasm failed. Its WebAssembly did not load.',
    );
    expect(await demo.figures()).toHaveLength(1);
    expect(await demo.page.textContent('#problem')).toBe('');
  });

  test("if the peer's binary stalls, the camera goes on", async () => {
    demo = await open({ routes: [[INCUMBENT_BINARY, () => {}]] });
    await demo.press('Edges');
    await demo.press('Camera');
    await demo.page.waitForSelector('#eager .time:has-text("ms")');
    await demo.caption('after', 'shown at');
    expect(await demo.times()).toEqual([TIME, TIME, '…']);
  });
});
