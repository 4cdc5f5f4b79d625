export { instantiate } from './load.js';
