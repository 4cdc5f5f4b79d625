// Prints the path of a file of the ONNX standard's operator tests, which it writes on first use.
import { createHash } from 'node:crypto';
import { existsSync, readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { environment } from '../../../scripts/lib/environments.mjs';
import { run, say } from '../../../scripts/lib/shell.mjs';

const generator = join(import.meta.dirname, 'write_standard_cases.py');
const version = createHash('sha256').update(readFileSync(generator)).digest('hex').slice(0, 12);
const prefix = environment('onnx');
const cases = join(prefix, `cases-${version}.jsonl`);

if (!existsSync(cases)) {
  say(`Writing ${cases}`);
  const partial = `${cases}.${process.pid}`;
  run(join(prefix, 'bin', 'python'), ['-I', generator, partial]);
  renameSync(partial, cases);
}
console.log(cases);
