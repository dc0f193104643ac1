import { errorCode } from './errors.ts';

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

/** The program and arguments that start unregret. */
export type Self = readonly [node: string, script: string];
