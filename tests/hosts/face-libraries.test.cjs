// Libraries whose ES modules carry the incumbent's JavaScript inside: the recipe of docs/migrating.md.
const { cpSync } = require('node:fs');
const { join } = require('node:path');
const { pageOf, useBrowser } = require('../package/support/browser.cjs');
const { BEST } = require('../package/support/outcomes.cjs');
const { runTool, writeFiles } = require('../package/support/project.cjs');
const { projectWith, SLOW } = require('./support/projects.cjs');

jest.setTimeout(SLOW);
const { serve, visit } = useBrowser();

const OURS = "import { BackendWasm, compileModels, getBuildInfo } from 'tfjs-wasm-kernels';";

/** Each defines `tf`, and `countFaces(image, backend)`. */
const LIBRARIES = {
  'face-api': {
    imports: "import * as faceapi from '@vladmandic/face-api';",
    code: `const { tf } = faceapi;
      async function countFaces(image, backend) {
        await tf.setBackend(backend);
        await faceapi.nets.tinyFaceDetector.loadFromUri('/face-api/model');
        return (await faceapi.detectAllFaces(image, new faceapi.TinyFaceDetectorOptions())).length;
      }`,
  },
  human: {
    imports: "import { Human } from '@vladmandic/human';",
    code: `const off = { enabled: false };
      const human = new Human({
        modelBasePath: '/human/models/',
        wasmPath: '/stale/',
        cacheSensitivity: 0,
        warmup: 'none',
        face: { detector: { maxDetected: 10 }, iris: off, emotion: off, description: off },
        ...{ body: off, hand: off, gesture: off, filter: off },
      });
      const { tf } = human;
      async function countFaces(image, backend) {
        human.config.backend = backend;
        await human.init();
        return (await human.detect(image)).face.length;
      }`,
  },
};

let project;
beforeAll(async () => (project = await projectWith('face-libraries')));

/** Visits a page that runs `head`, and then `body` with a photo as `image`. */
async function visitWithPhoto(folder, head, body) {
  const cwd = join(project, folder);
  writeFiles(cwd, {
    'index.html': pageOf('/main.js'),
    'main.js': `import '../probe.js';
      ${head}
      globalThis.outcome = (async () => {
        const image = Object.assign(new Image(), { src: '/face-api/demo/sample1.jpg' });
        await image.decode();
        ${body}
      })();`,
  });
  await runTool('vite', ['build', '--minify=false'], { cwd });
  const root = join(cwd, 'dist');
  for (const files of ['face-api/demo', 'face-api/model', 'human/models']) {
    cpSync(join(project, 'node_modules/@vladmandic', files), join(root, files), {
      recursive: true,
    });
  }
  return visit(await serve({ root }));
}

describe.each(Object.entries(LIBRARIES))('%s', (name, { imports, code }) => {
  test.each([
    ['after', imports + OURS],
    ['before', OURS + imports],
  ])(
    'finds as many faces as on the cpu backend, with the package imported %s it',
    async (order, both) => {
      const { outcome, binaries } = await visitWithPhoto(
        `${name}-${order}`,
        both + code,
        `const faces = await countFaces(image, 'wasm');
      const ours = tf.backend() instanceof BackendWasm;
      return { faces, ours, build: getBuildInfo().build, onCpu: await countFaces(image, 'cpu') };`,
      );
      expect(outcome).toMatchObject({ faces: outcome.onCpu, ours: true, build: BEST.build });
      expect(outcome.faces).toBeGreaterThan(0);
      expect(binaries).toHaveLength(1);
    },
  );
});

test('human finds the same faces under compileModels, with fewer kernels', async () => {
  const { imports, code } = LIBRARIES.human;
  const { outcome } = await visitWithPhoto(
    'human-compiled',
    imports + OURS + code,
    `await countFaces(image, 'wasm');
    const takeCount = countKernels(tf);
    async function detect() {
      const { face } = await human.detect(image);
      return { boxes: face.flatMap(({ boxRaw }) => boxRaw), kernels: takeCount() };
    }
    const eager = await detect();
    compileModels(tf);
    for (let recorded = 0; recorded < 2; recorded++) await detect();
    return { eager, compiled: await detect() };`,
  );
  const { eager, compiled } = outcome;
  expect(eager.boxes).not.toEqual([]);
  // As shares of the photo, which human rounds to whole pixels.
  expect(compiled.boxes).toEqual(eager.boxes.map((share) => expect.closeTo(share, 2)));
  expect(compiled.kernels).toBeLessThan(eager.kernels / 2);
});
