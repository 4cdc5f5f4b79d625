// An app on vad-web, which hears a recording and then a stream.
import { MicVAD, NonRealTimeVAD } from '@ricky0123/vad-web';

const RATE = 16000;
const FRAMES = 12;

async function segmentsOf(sound) {
  const vad = await NonRealTimeVAD.new({ modelURL: '/silero_vad_legacy.onnx' });
  const segments = [];
  for await (const { start, end } of vad.run(sound, RATE)) segments.push({ start, end });
  return segments;
}

/** Resolves to the first frames that are heard, each with its probability of speech. */
async function framesOf(sound) {
  const audioContext = new AudioContext({ sampleRate: RATE });
  const buffer = new AudioBuffer({ length: sound.length, sampleRate: RATE });
  buffer.copyToChannel(sound, 0);
  const source = new AudioBufferSourceNode(audioContext, { buffer, loop: true });
  const { stream } = source.connect(audioContext.createMediaStreamDestination());
  source.start(0, 1);
  const frames = [];
  const heard = Promise.withResolvers();
  const vad = await MicVAD.new({
    model: 'v5',
    baseAssetPath: '/',
    audioContext,
    getStream: async () => stream,
    onFrameProcessed({ isSpeech }, frame) {
      if (frames.push({ isSpeech, samples: Array.from(frame) }) === FRAMES) heard.resolve();
    },
  });
  await heard.promise;
  await vad.destroy();
  return frames.slice(0, FRAMES);
}

/** Sound may start only once the user has acted, so the test calls this. */
globalThis.listen = async (samples) => {
  const sound = Float32Array.from(samples);
  return { segments: await segmentsOf(sound), frames: await framesOf(sound) };
};
