/**
 * Names the keys that a geometry object lacks, and those that may be misspellings of them. `keys`
 * says of each whether it is required: an absent flag is false.
 */
export function requireKeys(name: string, object: object, keys: Record<string, boolean>): void {
  const given = (object ?? {}) as Record<string, unknown>;
  const absent = Object.keys(keys).filter((key) => given[key] === undefined);
  if (absent.length === 0) return;
  const unknown = Object.keys(given).filter((key) => !(key in keys));
  if (unknown.length === 0 && !absent.some((key) => keys[key])) return;
  const hint = unknown.length > 0 ? `, and has the unknown ${unknown.join(', ')}` : '';
  throw new Error(`${name} lacks ${absent.join(', ')}${hint}`);
}
