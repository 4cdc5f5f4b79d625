// Where the pixels come from: the camera while it is on, else the visitor's photo, else a sample.
import { create } from '../dom.mjs';
import { download } from '../download.mjs';
import { decode, pixelsOf } from './picture.mjs';

const stopStream = (stream) => stream?.getTracks().forEach((track) => track.stop());

async function openCamera() {
  const video = create('video', { muted: true, playsInline: true });
  try {
    if (!isSecureContext) throw new Error('it needs HTTPS or localhost.');
    video.srcObject = await navigator.mediaDevices.getUserMedia({ video: true });
    await video.play();
    return video;
  } catch (cause) {
    stopStream(video.srcObject);
    throw new Error(`The camera did not start: ${cause.message}`, { cause });
  }
}

export class Source {
  #samples = {};
  #photo;
  #video;
  #latestRequest;

  get isLive() {
    return this.#video !== undefined;
  }

  /** Resolves as `opening` does. If another source was asked for meanwhile, rejects as aborted. */
  async #unlessReplaced(opening, discard) {
    this.#latestRequest?.abort();
    const { signal } = (this.#latestRequest = new AbortController());
    await opening.then((opened) => signal.aborted && discard(opened)).catch(() => {});
    signal.throwIfAborted();
    return opening;
  }

  async usePhoto(file) {
    const photo = await this.#unlessReplaced(decode(file), (late) => late.close());
    this.stopCamera();
    this.#photo = photo;
  }

  /** Calls `onLost` if the camera is later unplugged, or its permission is revoked. */
  async startCamera(onLost) {
    const video = await this.#unlessReplaced(openCamera(), (late) => stopStream(late.srcObject));
    video.srcObject.getVideoTracks()[0].onended = () => {
      this.stopCamera();
      onLost();
    };
    this.#video = video;
  }

  stopCamera() {
    stopStream(this.#video?.srcObject);
    this.#video = undefined;
  }

  /**
   * Resolves to `read`, which gives the current picture as ImageData for a choice of the menu, and
   * `nextFrame`, which waits until the camera has a new one.
   */
  async reader({ sample, size }) {
    const picture =
      this.#video ??
      this.#photo ??
      (this.#samples[sample] ??= await decode(await download(sample, 'The sample photo')));
    return {
      read: () => pixelsOf(picture, size),
      nextFrame: () => new Promise((resolve) => picture.requestVideoFrameCallback(resolve)),
    };
  }
}
