import { asksAbout } from './about.ts';
import { ARCHIVE_READERS } from './archives.ts';
import { git } from './git.ts';
import { DPKG_READERS, PACKAGE_READERS } from './packages.ts';
import { type Args, list, type Reader, unless } from './reader.ts';
import { SERVICE_READERS } from './services.ts';
import { SYSTEM_READERS } from './system.ts';
import { TEXT_READERS } from './text.ts';

const LOCAL = new Map(Object.entries({ ...TEXT_READERS, ...ARCHIVE_READERS, ...DPKG_READERS, git }));
const OTHER = new Map(Object.entries({ ...SYSTEM_READERS, ...PACKAGE_READERS, ...SERVICE_READERS }));

/** Homebrew installs the GNU tools under these names. */
const GNU_PREFIXED = new Set(list('gsed gfind ggrep gtar gsort gdate gstat gls gdu ghead gtail greadlink grealpath'));

/** The forms in which a local reader waits, uses the network or answers at random. */
const REPEATABLE = new Map<string, Reader>([
  ['tail', unless('-f -F --follow', 'nc')],
  ['sort', unless('-R --random-sort --sort', 'ktST')],
  ['git', (args) => !args.includes('ls-remote') && !(args.includes('remote') && args.includes('show'))],
]);

/**
 * Whether a command provably changes nothing, its own caches aside. Unknown is never read-only.
 * `argv[0]` is the program's base name, and `undefined` is one word whose value is unknown.
 */
export function isReadOnly(argv: Args): boolean {
  const [name, args] = split(argv);
  return (LOCAL.get(name) ?? OTHER.get(name))?.(args) || asksAbout(name, args);
}

/** Whether a command may be run before the call to get its output: it is read-only, local, and terminates. */
export function isLocalProducer(argv: Args): boolean {
  const [name, args] = split(argv);
  return (LOCAL.get(name)?.(args) ?? false) && (REPEATABLE.get(name)?.(args) ?? true);
}

function split([program = '', ...args]: Args): [name: string, args: Args] {
  return [GNU_PREFIXED.has(program) ? program.slice(1) : program.replace(/^(python3|pip3)\.\d+$/, '$1'), args];
}
