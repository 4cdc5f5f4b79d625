// Each kind of source that a browser has for `tf.browser.fromPixels`.
import * as tf from '@tensorflow/tfjs-core';
import { read } from './read.mjs';

const SIZE = { width: 6, height: 4 };
const create = (tag, properties) => Object.assign(document.createElement(tag), properties);

/** Partly transparent, which shows a scratch canvas that was not cleared. */
const imageData = () =>
  new ImageData(
    Uint8ClampedArray.from({ length: 4 * SIZE.width * SIZE.height }, (_, i) => (37 * i) % 256),
    SIZE.width,
  );

function painted(canvas = create('canvas', SIZE)) {
  canvas.getContext('2d').putImageData(imageData(), 0, 0);
  return canvas;
}

const sources = {
  ImageData: imageData,
  canvas: painted,
  OffscreenCanvas: () => painted(new OffscreenCanvas(SIZE.width, SIZE.height)),
  ImageBitmap: () => createImageBitmap(imageData()),
  async 'scaled image'() {
    const image = create('img', { src: painted().toDataURL(), width: 3, height: 5 });
    await image.decode();
    return image;
  },
  async video() {
    const srcObject = painted().captureStream();
    const video = create('video', { srcObject, muted: true, width: 99 });
    await video.play();
    return video;
  },
};

const onBoth = async (run) => ({ cpu: await run('cpu'), wasm: await run('wasm') });

globalThis.probes = {
  async read(kind) {
    const source = await sources[kind]();
    return onBoth((backend) => read(backend, source));
  },

  async readInWorker() {
    const worker = new Worker(new URL('worker.mjs', import.meta.url), { type: 'module' });
    const bitmap = await sources.ImageBitmap();
    return onBoth((backend) => {
      worker.postMessage([backend, bitmap]);
      return new Promise((resolve) => (worker.onmessage = ({ data }) => resolve(data)));
    });
  },

  /** tfjs-core cannot read such a canvas, so the cpu backend gets the bitmap that it shows. */
  async readCanvasWithout2dContext() {
    const canvas = create('canvas', SIZE);
    canvas.getContext('bitmaprenderer').transferFromImageBitmap(await sources.ImageBitmap());
    const bitmap = await sources.ImageBitmap();
    return onBoth((backend) => read(backend, backend === 'cpu' ? bitmap : canvas));
  },

  draw: () =>
    onBoth(async (backend) => {
      await tf.setBackend(backend);
      const canvas = create('canvas');
      tf.browser.draw(tf.div(tf.browser.fromPixels(imageData()), 255), canvas);
      return read('cpu', canvas);
    }),
};
