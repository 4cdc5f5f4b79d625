// An app on transformers.js, whose model is on its own server.
import { env, pipeline } from '@huggingface/transformers';

async function embed(texts) {
  Object.assign(env, { allowLocalModels: true, allowRemoteModels: false, useBrowserCache: false });
  const extractorOf = (options) =>
    pipeline('feature-extraction', 'Xenova/all-MiniLM-L6-v2', options);
  // By default a page gets the file of eight bits.
  const [extract, byDefault] = [await extractorOf({ dtype: 'fp32' }), await extractorOf()];
  const tokens = extract.tokenizer(texts, { padding: true, return_tensor: false });
  const states = await extract(texts);
  const embeddings = await extract(texts, { pooling: 'mean', normalize: true });
  const quantized = Array.from((await byDefault(texts)).data);
  await Promise.all([extract.dispose(), byDefault.dispose()]);
  return { tokens, states: Array.from(states.data), quantized, embeddings: embeddings.tolist() };
}

globalThis.outcome = embed([
  'A cat sleeps on the sofa.',
  'The kitten is having a nap on the couch.',
  'Interest rates rose.',
]);
