import { existsSync } from 'node:fs';
import path from 'node:path';
import { system } from '../system/os/index.ts';
import { hookWords } from '../system/os/windows/programs.ts';
import { PERL, type Self } from '../system/processes.ts';

/** Perl would otherwise complain of a locale that is not installed, and load the modules that the user's options name. */
const PLAINLY = ['/usr/bin/env', 'PERL_BADLANG=0', 'PERL5OPT='];
/** Runs its arguments while the file `$0` exists. Otherwise the `unregret` on the PATH gets the last, a harness's name. */
const UNLESS_MOVED = '[ -f "$0" ] && exec "$@"; for harness do :; done; exec unregret hook "$harness"';

/** What a harness is told to run: unregret behind shim.pl, or behind node.sh on a machine without Perl. Windows has neither. */
export function throughShim(self: Self): readonly string[] {
  if (system.name === 'win32') return hookWords(self);
  const [, script] = self;
  const beside = (name: string): string => path.join(path.dirname(script), name);
  const front = existsSync(PERL) ? [...PLAINLY, PERL, beside('shim.pl')] : ['/bin/sh', beside('node.sh')];
  return ['/bin/sh', '-c', UNLESS_MOVED, script, ...front, ...self];
}
