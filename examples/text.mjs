// Figures and names as text, for a terminal or a page.

export const formatNumber = (value) =>
  value < 1 ? value.toPrecision(2) : value.toFixed(value < 100 ? 1 : 0);
export const formatMs = (ms) => `${formatNumber(ms)} ms`;
export const formatThreads = (count) => (count === 1 ? '1 thread' : `${count} threads`);

/** Spells out the characters that would steer a terminal, break a line or reorder it. */
export const printable = (text) =>
  text.replace(
    /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu,
    (character) => `\\u{${character.codePointAt(0).toString(16)}}`,
  );
