/** A Linux container's CPU quota, which Node 20 leaves out of `availableParallelism`. */
import { readFileSync } from 'node:fs';

const CGROUPS = '/sys/fs/cgroup';

function read(path: string): string {
  try {
    return readFileSync(path, 'utf8');
  } catch {
    return '';
  }
}

/** A group's own quota in cores, under version 2 of cgroups and under version 1. */
function quotasOf(group: string): number[] {
  const [quota, period] = read(`${CGROUPS}${group}/cpu.max`).split(' ').map(Number);
  const legacy = (name: string): number =>
    Number(read(`${CGROUPS}/cpu${group}/cpu.cfs_${name}_us`));
  return [quota / period, legacy('quota') / legacy('period')];
}

/** Whole cores, since threads beyond the quota would only get the process throttled. */
export function cpuQuota(): number {
  const groups = read('/proc/self/cgroup');
  const [, path = ''] = /[:,]cpu(?:,[^:]*)?:(.*)/.exec(groups) ?? /^0::(.*)/m.exec(groups) ?? [];
  // Each group above ours limits it too. Inside a container, only the topmost may be mounted.
  const names = path.split('/');
  const quotas = names.flatMap((_, i) => quotasOf(names.slice(0, i + 1).join('/')));
  // "max", -1 and a missing file all mean that there is none.
  return Math.max(1, Math.floor(Math.min(...quotas.filter((cores) => cores > 0))));
}
