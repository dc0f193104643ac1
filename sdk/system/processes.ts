import fs from 'node:fs';
import { errorCode, quietly } from './errors.ts';
import { system } from './os/index.ts';

const TICK_MILLISECONDS = 10;

/** The system Perl, which Debian, Ubuntu, Fedora and macOS all ship. A Perl on the PATH may vanish with its project. */
export const PERL = '/usr/bin/perl';

/** Whether the process that left a file is known to be gone. */
export function hasEnded(pid: number): boolean {
  try {
    return !process.kill(pid, 0);
  } catch (error) {
    return errorCode(error) === 'ESRCH';
  }
}

export interface Process {
  name: string;
  parent: number;
  argv: string[];
  /** In milliseconds since 1970. */
  started: number;
}

/** A running process, as Linux tells of it. */
export function processOf(pid: number): Process | undefined {
  const [, name, rest = ''] = /^\d+ \((.*)\) (.*)/s.exec(procText(`${pid}/stat`)) ?? [];
  if (name === undefined || rest.startsWith('Z')) return undefined;
  const { 1: parent, 19: ticks } = rest.split(' ');
  const age = Number.parseFloat(procText('uptime')) * 1000 - Number(ticks) * TICK_MILLISECONDS;
  return { name, parent: Number(parent), argv: procText(`${pid}/cmdline`).split('\0'), started: Date.now() - age };
}

/** Whether a process that started after this time is running. An older one has that number only by chance. */
export function isRunningSince(pid: number, time: number): boolean {
  return system.name === 'linux' ? (processOf(pid)?.started ?? 0) >= time : !hasEnded(pid);
}

/** A file of /proc. Empty if its process has ended, or is hidden from this user. */
export function procText(name: string): string {
  return quietly(() => fs.readFileSync(`/proc/${name}`, 'utf8')) ?? '';
}

/** The program and arguments that start unregret. */
export type Self = readonly [node: string, script: string];
