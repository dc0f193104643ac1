import { glob, unknown } from '../../../shell/arg.ts';
import { LIMITS } from '../../../shell/limits.ts';
import { collapse, folderOf, isTemporaryFolder, isWithin } from '../../../shell/paths.ts';
import type { Invocation } from '../../../shell/rules/rule.ts';

/** `start`: more text follows, which is not known. `listed`: the code goes through what the folder holds. */
export type Use = 'value' | 'start' | 'listed';

/** Mentions text that code has worked out, if it looks like a path that could lead out of the command's folder. */
export function mentionBuilt(text: string, use: Use, run: Invocation): void {
  if (text.length > LIMITS.path || !/^(?:\/[^/\n]|\.\.\/[^\n])[^\n]*$/.test(text)) return;
  const wildcard = text.search(/[*?]/);
  // What the code makes of a pattern's match, such as a new name, lies beside it.
  const path = wildcard < 0 ? text : folderOf(text.slice(0, wildcard)).slice(0, -1);
  const whole = collapse(run.resolve(path) ?? path);
  // Most code that gets the home folder only builds other paths from it.
  const wide = isWithin(collapse(run.env('HOME') ?? '/'), whole) || isTemporaryFolder(whole);
  if (wide && wildcard >= 0) run.mention(glob(text.replace(/\*\*.*/, '*')));
  else if (!wide || use === 'listed')
    run.mention(use === 'start' && wildcard < 0 ? unknown(path, { prefix: path, single: true }) : path);
}
