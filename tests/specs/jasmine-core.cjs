// tfjs-core makes a private Jasmine only to set a timeout on it.
exports.core = () => ({});
