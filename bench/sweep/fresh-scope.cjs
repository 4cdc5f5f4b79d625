let inScope = false;

/** Frees the tensors that were made since the last call, which would otherwise fill the heap. */
function startFreshScope(tf) {
  if (inScope) tf.engine().endScope();
  tf.engine().startScope();
  inScope = true;
}

module.exports = { startFreshScope };
