// Each peer, then what it runs. They are no dependencies of ours: `--install-peers` fetches them.
const { MEDIAPIPE_PACKAGES } = require('../fixtures/mediapipe.cjs');

const PEER_PACKAGES = {
  opencv: { '@techstark/opencv-js': '5.0.0-release.1' },
  litert: { '@litertjs/core': '2.5.3', ...MEDIAPIPE_PACKAGES },
};

module.exports = { PEER_PACKAGES };
