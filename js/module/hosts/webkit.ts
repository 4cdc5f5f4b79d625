/**
 * In Safari 26.2, `memory.copy` and `memory.fill` trap in memory that another thread has grown
 * (WebKit bug 303387). Version 26.3 is not known to have the fix. Web views and the other browsers
 * on iOS have the same engine, and many hide its version.
 */

/** Chromium names WebKit too, but stopped at 537. */
const WEBKIT = /AppleWebKit\/6\d\d/;

/** From Safari's own token, or the system's version, which is Safari's since 26. */
const KNOWN_TO_BREAK = /(Version\/|OS )26[._][23](?!\d)/;
const LATER = /(Version\/|OS )(26[._]([4-9]|\d\d)|2[7-9][._]|[3-9]\d[._])/;

/** It came with 26.2, and no library can add it. An agent may claim any older version. */
const isFrom26_2On = (): boolean => 'toResizableBuffer' in WebAssembly.Memory.prototype;

/** Why threads are not safe on this engine, if it is WebKit and they are not. */
export function webKitObstacle(): string | undefined {
  // An app may replace its web view's agent altogether. Only a page has `vendor`.
  const { userAgent = '', vendor = '' } = globalThis.navigator ?? {};
  if (!WEBKIT.test(userAgent) && !vendor.startsWith('Apple')) return undefined;
  if (KNOWN_TO_BREAK.test(userAgent)) {
    return 'This version of Safari fails when a shared memory grows.';
  }
  if (LATER.test(userAgent) || !isFrom26_2On()) return undefined;
  return 'This browser may have the engine of Safari 26.2, which fails when a shared memory grows.';
}
