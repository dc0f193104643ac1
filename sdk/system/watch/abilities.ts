import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { quietly } from '../errors.ts';
import { system } from '../os/index.ts';
import { PERL } from '../processes.ts';
import type { Settings } from '../settings/settings.ts';
import { build } from '../version.ts';

const CAP_SYS_PTRACE = 19n;
const CAP_SYS_ADMIN = 21n;

/** Where the build puts the supervisor and the probes. A program that bundles unregret lacks them. */
export const WATCH_FOLDER = fileURLToPath(
  new URL(build.id === 'source' ? '../../../dist/watch' : './watch', import.meta.url),
);
export const LAUNCHER = path.join(WATCH_FOLDER, 'kernel/launch.pl');

/** How the kernel watches a call, as launch.pl explains, or why it does not. `offered`: the setting would turn it on. */
export type KernelWatch = { place: 'beside' | 'above' } | { place?: undefined; why: string; offered?: true };

export function kernelWatch({ watch }: Pick<Settings, 'watch'>): KernelWatch {
  if (watch === 'off' || watch === 'probes') return { why: `the setting watch is "${watch}"` };
  if (system.name !== 'linux' || !['x64', 'arm64'].includes(process.arch))
    return { why: 'that needs Linux on x86-64 or arm64' };
  if (os.release().localeCompare('5.10', 'en', { numeric: true }) < 0) return { why: 'that needs Linux 5.10 or later' };
  if (!fs.existsSync(PERL) || !fs.existsSync(LAUNCHER)) return { why: `that needs ${PERL} and ${LAUNCHER}` };

  const status = read('/proc/self/status');
  const capabilities = BigInt(`0x${/^CapEff:\s*(\w+)/m.exec(status)?.[1] ?? 0}`);
  const can = (capability: bigint): boolean => Boolean((capabilities >> capability) & 1n);
  const yama = Number(read('/proc/sys/kernel/yama/ptrace_scope'));
  if (yama > (can(CAP_SYS_PTRACE) ? 2 : 1)) return { why: 'kernel.yama.ptrace_scope forbids reading a process' };
  if (watch === 'auto' && !can(CAP_SYS_ADMIN) && !/^NoNewPrivs:\s*1/m.test(status))
    return { why: 'a program that it watches for an ordinary user cannot use sudo', offered: true };
  return { place: yama === 0 || can(CAP_SYS_PTRACE) ? 'beside' : 'above' };
}

function read(file: string): string {
  return quietly(() => fs.readFileSync(file, 'utf8')) ?? '';
}
