/** Registers every kernel: one file for each family. */
import './dilation.js';
import './views.js';
