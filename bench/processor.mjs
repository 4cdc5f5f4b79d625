// What the targets depend on in the processor.
import { existsSync, readFileSync } from 'node:fs';

const CPU_INFO = '/proc/cpuinfo';

/** Whether V8 has AVX-VNNI for its 8-bit dot product. Only Linux tells us. */
export const hasVnni = () =>
  !process.execArgv.includes('--no-enable-avx-vnni') &&
  existsSync(CPU_INFO) &&
  /\bavx_vnni\b/.test(readFileSync(CPU_INFO, 'utf8'));
