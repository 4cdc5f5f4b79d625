/** Registers every kernel: one file for each family. */
import './copy.js';
import './depthwise.js';
import './dilation.js';
import './join.js';
import './views.js';
