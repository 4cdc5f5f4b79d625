/** `starts`, and all that `next` leads to from them. */
export function reach<T>(starts: Iterable<T>, next: (item: T) => T[]): Set<T> {
  const found = new Set(starts);
  for (const item of found) for (const each of next(item)) found.add(each);
  return found;
}

/** `Object.is`, which is a call where the types are not known, and so kept for 0 and NaN. */
export const isSame = (a: unknown, b: unknown): boolean => (a === b && a !== 0) || Object.is(a, b);

export function sameItems<T>(a: readonly T[], b: readonly T[]): boolean {
  if (a.length !== b.length) return false;
  for (let i = 0; i < a.length; i++) if (!isSame(a[i], b[i])) return false;
  return true;
}
