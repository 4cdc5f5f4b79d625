import { read } from './read.mjs';

self.onmessage = async ({ data: [backend, source] }) => postMessage(await read(backend, source));
