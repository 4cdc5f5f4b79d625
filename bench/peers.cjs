// Work that other WebAssembly libraries share with us. `makeForRival(tf, library)` returns the
// same computation on the same values as `make(tf)`, in the library's own layout.
const { MEDIAPIPE_PACKAGES } = require('../fixtures/mediapipe.cjs');
const { builders } = require('./workloads.cjs');

const { flat, dilation, random } = builders;

/** Each peer, then what it runs. They are no dependencies of ours: `--install-peers` fetches them. */
const PEER_PACKAGES = {
  opencv: { '@techstark/opencv-js': '5.0.0-release.1' },
  litert: { '@litertjs/core': '2.5.3', ...MEDIAPIPE_PACKAGES },
};

const flatDilation = (size, window) => ({
  ...dilation([1, size, size, 1], flat([window, window, 1])),
  makeForRival(tf, cv) {
    const image = cv.matFromArray(size, size, cv.CV_32F, random(tf, [size, size]).dataSync());
    const element = cv.Mat.ones(window, window, cv.CV_8U);
    const dilated = new cv.Mat();
    const result = { dataSync: () => dilated.data32F };
    return () => {
      cv.dilate(image, dilated, element);
      return result;
    };
  },
});

const opencv = {
  'dilation 512x512x1, flat 3x3': flatDilation(512, 3),
  'dilation 512x512x1, flat 15x15': flatDilation(512, 15),
};

module.exports = { PEER_PACKAGES, opencv };
