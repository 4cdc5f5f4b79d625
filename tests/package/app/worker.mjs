import './main.mjs';

globalThis.outcome.then((outcome) => postMessage(outcome));
