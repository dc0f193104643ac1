import { commandLine } from '../../shell/quote.ts';
import type { KindCommands } from '../kind.ts';
import type { CrontabTarget } from './target.ts';

export function crontabOf({ user }: CrontabTarget, ...args: string[]): string[] {
  return ['crontab', ...(user === undefined ? [] : ['-u', user]), ...args];
}

/** With no crontab the backup is empty, and restoring it leaves an empty crontab. Any other failure is an error. */
export const crontab: KindCommands<CrontabTarget> = {
  kind: 'crontab',
  command(target) {
    const list = commandLine(crontabOf(target, '-l'));
    return `${list} 2>/dev/null || LC_ALL=C ${list} 2>&1 | grep -q 'no crontab' || ${list}`;
  },
  restore: (target) => commandLine(crontabOf(target, '-')),
};
