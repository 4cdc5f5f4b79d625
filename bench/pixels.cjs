// A 720p frame on its way from and to a page. These rows need a browser.

const [WIDTH, HEIGHT] = [1280, 720];

function frame() {
  const data = Uint8ClampedArray.from({ length: WIDTH * HEIGHT * 4 }, (_, i) =>
    i % 4 === 3 ? 255 : 128 + 100 * Math.sin(i * 0.001 + (i % 4)),
  );
  return new ImageData(data, WIDTH, HEIGHT);
}

function canvas() {
  const element = Object.assign(document.createElement('canvas'), { width: WIDTH, height: HEIGHT });
  element.getContext('2d', { willReadFrequently: true }).putImageData(frame(), 0, 0);
  return element;
}

/** Plays one frame in YUV, as a camera gives it. */
async function video() {
  const planes = Uint8Array.from({ length: 1.5 * WIDTH * HEIGHT }, (_, i) => 64 + (i % 127));
  const format = { format: 'I420', codedWidth: WIDTH, codedHeight: HEIGHT, timestamp: 0 };
  const track = new globalThis.MediaStreamTrackGenerator({ kind: 'video' });
  const element = Object.assign(document.createElement('video'), {
    muted: true,
    srcObject: new MediaStream([track]),
  });
  // Frames that come before the element is ready are dropped.
  const writer = track.writable.getWriter();
  const feeding = setInterval(() => writer.write(new VideoFrame(planes, format)), 30);
  await element.play();
  clearInterval(feeding);
  return element;
}

const fromPixels = (makeSource) => ({
  async make(tf) {
    const source = await makeSource();
    return () => tf.browser.fromPixels(source);
  },
});

/** The incumbent has no Draw kernel, so its users call `toPixels`. */
const draw = {
  make(tf) {
    const image = tf.randomUniform([HEIGHT, WIDTH, 3], 0, 1, 'float32', 1);
    const target = canvas();
    const show = tf.getKernel('Draw', tf.getBackend()) ? tf.browser.draw : tf.browser.toPixels;
    return async () => {
      await show(image, target);
      return tf.tensor(Array.from(target.getContext('2d').getImageData(0, 0, 64, 1).data));
    };
  },
};

const pixels = {
  'fromPixels 720p ImageData': { ...fromPixels(frame), target: 4 },
  'fromPixels 720p canvas': fromPixels(canvas),
  'fromPixels 720p video': fromPixels(video),
  'draw 720p': draw,
};

module.exports = { pixels };
