// Where the pixels come from: a photo, or the camera while it is on.
export class Source {
  #photo;
  #video;
  #context = new OffscreenCanvas(1, 1).getContext('2d', { willReadFrequently: true });

  get isLive() {
    return this.#video !== undefined;
  }

  async usePhoto(file) {
    const photo = await createImageBitmap(file).catch((cause) => {
      throw new Error(`${file.name} is not an image that this browser can read.`, { cause });
    });
    this.stopCamera();
    this.#photo?.close();
    this.#photo = photo;
  }

  async startCamera() {
    const video = Object.assign(document.createElement('video'), {
      muted: true,
      playsInline: true,
    });
    video.srcObject = await navigator.mediaDevices.getUserMedia({ video: true }).catch((cause) => {
      throw new Error(`The camera did not start: ${cause.message}`, { cause });
    });
    await video.play();
    this.stopCamera();
    this.#video = video;
  }

  stopCamera() {
    this.#video?.srcObject.getTracks().forEach((track) => track.stop());
    this.#video = undefined;
  }

  /** Returns the picture as ImageData, on white, with no side longer than `size`. */
  read(size) {
    const picture = this.#video ?? this.#photo;
    const sides = [picture.videoWidth ?? picture.width, picture.videoHeight ?? picture.height];
    const scale = Math.min(1, size / Math.max(...sides));
    const [width, height] = sides.map((side) => Math.max(1, Math.round(side * scale)));
    Object.assign(this.#context.canvas, { width, height });
    Object.assign(this.#context, { fillStyle: 'white', imageSmoothingQuality: 'high' });
    this.#context.fillRect(0, 0, width, height);
    this.#context.drawImage(picture, 0, 0, width, height);
    return this.#context.getImageData(0, 0, width, height);
  }
}
