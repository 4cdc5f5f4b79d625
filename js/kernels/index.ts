/** Registers every kernel: one file for each family. */
import './binary.js';
import './convolution.js';
import './copy.js';
import './depthwise.js';
import './dilation.js';
import './einsum.js';
import './fourier.js';
import './generate.js';
import './indexing.js';
import './join.js';
import './matmul.js';
import './normalize.js';
import './reduce.js';
import './ragged.js';
import './sparse.js';
import './unary.js';
import './views.js';
