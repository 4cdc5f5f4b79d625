// Libraries whose ES modules carry the incumbent's JavaScript inside: the recipe of docs/migrating.md.
const { cpSync } = require('node:fs');
const { join } = require('node:path');
const { pageOf, useBrowser } = require('../package/support/browser.cjs');
const { BEST } = require('../package/support/outcomes.cjs');
const { runTool, writeFiles } = require('../package/support/project.cjs');
const { projectWith, SLOW } = require('./support/projects.cjs');

jest.setTimeout(SLOW);
const { serve, visit } = useBrowser();

const OURS = "import { BackendWasm, getBuildInfo } from 'tfjs-wasm-kernels';";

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

describe.each(Object.entries(LIBRARIES))('%s', (name, { imports, code }) => {
  test.each([
    ['after', imports + OURS],
    ['before', OURS + imports],
  ])(
    'finds the faces that the cpu backend does, with the package imported %s it',
    async (order, both) => {
      const cwd = join(project, `${name}-${order}`);
      writeFiles(cwd, {
        'index.html': pageOf('/main.js'),
        'main.js': `${both}
        ${code}
        globalThis.outcome = (async () => {
          const image = Object.assign(new Image(), { src: '/face-api/demo/sample1.jpg' });
          await image.decode();
          const faces = await countFaces(image, 'wasm');
          const ours = tf.backend() instanceof BackendWasm;
          return { faces, ours, build: getBuildInfo().build, onCpu: await countFaces(image, 'cpu') };
        })();`,
      });
      await runTool('vite', ['build', '--minify=false'], { cwd });
      const root = join(cwd, 'dist');
      for (const folder of ['face-api/demo', 'face-api/model', 'human/models']) {
        cpSync(join(project, 'node_modules/@vladmandic', folder), join(root, folder), {
          recursive: true,
        });
      }
      const { outcome, binaries } = await visit(await serve({ root }));
      expect(outcome).toEqual({
        faces: outcome.onCpu,
        ours: true,
        build: BEST.build,
        onCpu: outcome.faces,
      });
      expect(outcome.faces).toBeGreaterThan(0);
      expect(binaries).toHaveLength(1);
    },
  );
});
