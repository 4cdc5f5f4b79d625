// An app on transformers.js, whose model is on its own server.
import { env, pipeline } from '@huggingface/transformers';

async function embed(texts) {
  Object.assign(env, { allowLocalModels: true, allowRemoteModels: false, useBrowserCache: false });
  const extract = await pipeline('feature-extraction', 'Xenova/all-MiniLM-L6-v2', {
    dtype: 'fp32',
  });
  const tokens = extract.tokenizer(texts, { padding: true, return_tensor: false });
  const states = await extract(texts);
  const embeddings = await extract(texts, { pooling: 'mean', normalize: true });
  await extract.dispose();
  return { tokens, states: Array.from(states.data), embeddings: embeddings.tolist() };
}

globalThis.outcome = embed([
  'A cat sleeps on the sofa.',
  'The kitten is having a nap on the couch.',
  'Interest rates rose.',
]);
