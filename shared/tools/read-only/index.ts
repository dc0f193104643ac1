import { KINDS } from '../../kinds/registry.ts';
import { type Args, list, type Readers } from '../../shell/rules/reader.ts';
import { asksAbout } from './about.ts';
import { SYSTEM_READERS } from './system.ts';
import { TEXT_READERS } from './text.ts';

const ALL: Readers[] = [TEXT_READERS, { other: SYSTEM_READERS }, ...KINDS.map(({ readers = {} }) => readers)];
const LOCAL = new Map(ALL.flatMap(({ local = {} }) => Object.entries(local)));
const OTHER = new Map(ALL.flatMap(({ other = {} }) => Object.entries(other)));

/** Homebrew installs the GNU tools under these names. */
const GNU_PREFIXED = new Set(list('gsed gfind ggrep gtar gsort gdate gstat gls gdu ghead gtail greadlink grealpath'));

/**
 * Whether a command provably changes nothing, its own caches aside. Unknown is never read-only.
 * `argv[0]` is the program's base name, and `undefined` is one word whose value is unknown.
 */
export function isReadOnly(argv: Args): boolean {
  const [name, args] = split(argv);
  return (OTHER.get(name) ?? LOCAL.get(name))?.(args) || asksAbout(name, args);
}

/** Whether a command may be run before the call to get its output: it is read-only, local, and terminates. */
export function isLocalProducer(argv: Args): boolean {
  const [name, args] = split(argv);
  return LOCAL.get(name)?.(args) ?? false;
}

function split([program = '', ...args]: Args): [name: string, args: Args] {
  return [GNU_PREFIXED.has(program) ? program.slice(1) : program.replace(/^(python3|pip3)\.\d+$/, '$1'), args];
}
