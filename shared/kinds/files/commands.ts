import type { FilePath } from '../../protocol/file-path.ts';
import { quote, quotePattern } from '../../shell/quote.ts';
import { PRIVATE_AT_HOME } from '../../tools/credential-files.ts';
import type { KindCommands } from '../kind.ts';
import { itemised, screened } from './item-commands.ts';
import type { FilesTarget } from './target.ts';

const ARCHIVE = 'tar -cPf - --no-recursion --null -T -';
/** Sets the arguments to the tests by which `find` knows what a precaution leaves out. */
const PRIVATE_TESTS = `set -- -path /etc/ssh -o -path '/etc/shadow*'; for h in "$HOME" "$(cd && pwd -P)"; do for n in ${PRIVATE_AT_HOME.map(quote).join(' ')}; do set -- "$@" -o -path "$h/$n" -o -path "$h/$n/*"; done; done`;

/** `find` lists the entries and `tar` stores exactly those, with the options that GNU and BSD share. */
export const files: KindCommands<FilesTarget> = {
  kind: 'files',
  command({ paths }, { precaution = false, never } = {}) {
    if (never?.paths.length) return screened({ paths }, { precaution, never });
    const loops = new Map<string, string[]>();
    for (const path of paths) {
      const body = listing(path, precaution);
      if (!loops.has(body)) loops.set(body, []);
      loops.get(body)?.push(word(path));
    }
    const scripts = [...loops].map(([body, words]) => `for p in ${words.join(' ')}; do ${body}; done`);
    if (precaution) scripts.unshift(PRIVATE_TESTS);
    return `${scripts.length === 1 ? scripts[0] : `{ ${scripts.join('; ') || ':'}; }`} | ${ARCHIVE}`;
  },
  restore: () => 'tar -xpPf -',
  itemised,
};

/** Lists what is at `$p`, and nothing if it is missing. */
function listing({ path, recursive, follow, standing }: FilePath, precaution: boolean): string {
  const inStore = standing === 'workspace' && PRIVATE_AT_HOME.some((name) => path.includes(`/${name}/`));
  const skip = precaution && standing !== 'protected' && !inStore ? '\\( "$@" \\) -prune -o ' : '';
  const list = (entry: string): string => `find "${entry}" ${skip}${recursive ? '' : '-prune '}-print0`;
  const entry = `if [ -e "$p" ] || [ -L "$p" ]; then ${list('$p')}; fi`;
  const destination = list('$(readlink -f "$p")');
  if (path.endsWith('/')) return `if [ -e "$p" ]; then ${destination}; fi`;
  return follow ? `${entry}; if [ -L "$p" ] && [ -e "$p" ]; then ${destination}; fi` : entry;
}

function word({ path, glob }: FilePath): string {
  const rooted = path.startsWith('/') ? path : `./${path}`;
  return glob ? quotePattern(rooted) : quote(rooted);
}
