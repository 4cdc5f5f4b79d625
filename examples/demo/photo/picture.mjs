// Decodes and scales pictures.

/** No choice of the menu works at a larger size. */
const LARGEST_SIDE = 640;

/** Draws `picture` on white, in a canvas whose longer side is `side`, and returns the context. */
function scaled(picture, { width, height }, side) {
  const scale = side / Math.max(width, height);
  const size = [width, height].map((length) => Math.max(1, Math.round(length * scale)));
  const context = new OffscreenCanvas(...size).getContext('2d', { willReadFrequently: true });
  Object.assign(context, { fillStyle: 'white', imageSmoothingQuality: 'high' });
  context.fillRect(0, 0, ...size);
  context.drawImage(picture, 0, 0, ...size);
  return context;
}

/** Returns a bitmap, a canvas or a video's frame as ImageData, with no side longer than `side`. */
export function pixelsOf(picture, side) {
  const { videoWidth: width = picture.width, videoHeight: height = picture.height } = picture;
  const context = scaled(picture, { width, height }, Math.min(side, Math.max(width, height)));
  return context.getImageData(0, 0, context.canvas.width, context.canvas.height);
}

/** createImageBitmap takes no SVG file, but an image element does. */
async function rasterise(file) {
  const image = Object.assign(new Image(), { src: URL.createObjectURL(file) });
  await image.decode().finally(() => URL.revokeObjectURL(image.src));
  // A drawing need not state a size.
  const size = { width: image.width || 1, height: image.height || 1 };
  return scaled(image, size, LARGEST_SIDE).canvas;
}

/** Resolves to a bitmap that is no larger than it need be, and so is quick to read again. */
export async function decode(file) {
  try {
    const picture = await (file.type === 'image/svg+xml' ? rasterise : createImageBitmap)(file);
    const pixels = pixelsOf(picture, LARGEST_SIDE);
    picture.close?.();
    return await createImageBitmap(pixels);
  } catch (cause) {
    const problem =
      cause.name === 'SecurityError'
        ? 'holds HTML, and this browser lets no page read the pixels of such a drawing'
        : 'is not an image that this browser can read';
    throw new Error(`${file.name} ${problem}.`, { cause });
  }
}
