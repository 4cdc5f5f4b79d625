// The effects on offer, by their names in ../effects.mjs. `size` is the longest side they work at.
export const MENU = [
  {
    title: 'Morphology',
    size: 512,
    usesElement: true,
    effects: { dilate: 'Dilate', erode: 'Erode', open: 'Open', close: 'Close', outline: 'Outline' },
  },
  {
    title: 'Depthwise filters',
    size: 512,
    effects: { edges: 'Edges', blur: 'Blur', sharpen: 'Sharpen', emboss: 'Emboss' },
  },
  {
    title: 'Enlarge a thumbnail 2×',
    size: 128,
    pixelated: true,
    effects: { enlarge: 'DepthToSpace', upscale: 'ESRGAN' },
  },
];
