/** Registers every kernel: one file for each family. */
import './binary.js';
import './copy.js';
import './depthwise.js';
import './dilation.js';
import './generate.js';
import './join.js';
import './unary.js';
import './views.js';
