import { grouped } from '../../lists.ts';
import type { FilePath } from '../../protocol/file-path.ts';
import { quote, quotePattern } from '../../shell/quote.ts';
import { PRIVATE_AT_HOME } from '../../tools/credential-files.ts';
import { FROM_LINES, forbiddenPaths, LINKED, SCRATCH, TAB, TO_LINES } from '../common/script-commands.ts';
import type { CommandLimits } from '../kind.ts';
import type { FilesTarget } from './target.ts';

/**
 * The start of the files kind's scripts. It finds a target's entries, and defines `named TAGS`, which prints those with
 * these tags: `f` file, `l` link, `o` other, `x` never captured, `u` unreadable, `r` rebuildable.
 */

/** How a root is walked: `flat` is itself alone, `tree` leaves out what is rebuildable, `snap` credentials too. */
type Way = 'flat' | 'whole' | 'tree' | 'snap';

/** `pin WAY PATH` prints a root with no link above it. If its folder is missing, the call may make that too. */
const FUNCTIONS = String.raw`export LC_ALL=C; ${SCRATCH}; here=$PWD; soh=$(printf '\001'); : >"$t/errors"
${LINKED}
escaped() { printf '%s\n' "$1" | sed 's/[][*?\\]/\\&/g'; }
decode() { p=$1; case $p in *"$soh"*) p=$(printf %s. "$p" | tr '\001' '\n'); p=${'$'}{p%.} ;; esac; }
named() { grep "^[$1]" "$t/found" | cut -c2- | sort -u; }
pin() {
  w=$1 p=$2; case $p in */ | */. | */..) [ ! -d "$p" ] || p=$(linked "$p") ;; esac; p=${'$'}{p%/}
  while d=${'$'}{p%/*}; [ ! -d "$d/" ] && [ "$d" != "$p" ]; do p=$d; [ $w != flat ] || w=tree; done
  cd -P "$d/" 2>/dev/null && p=${'$'}{PWD%/}/${'$'}{p##*/}; cd "$here" 2>/dev/null; printf '%s %s\000' $w "$p"
}`;

const tag = (letter: string): string => String.raw`-exec printf '${letter}%s\000' {} +`;
const anyOf = (tests: string[]): string => String.raw`\( ${tests.join(' -o ')} \)`;
/** The modes spare most entries a process of their own. */
const UNREADABLE = anyOf([
  String.raw`-type f ! -perm -444 \( ! -user "$me" -o ! -perm -400 \) ! -exec test -r {} \;`,
  String.raw`-type d ! -perm -555 \( ! -user "$me" -o ! -perm -500 \) ! -exec test -r {} -a -x {} \;`,
]);
const OWN_FOLDER = '${UNREGRET_HOME:-${XDG_STATE_HOME:-$HOME/.local/state}/unregret}';

const CANDIDATES = anyOf([
  ...['node_modules', 'site-packages', '.mypy_cache', '.pytest_cache', '.ruff_cache'].map((name) => `-name ${name}`),
  ...['target/debug', 'target/release', '.next/cache', '.next/server'].map((path) => `-path '*/${path}'`),
]);

/**
 * A candidate is rebuildable if its tool's own files say so, and git tracks nothing in it. Then only the files that are
 * newer than `$since`, the installer's last record, are saved.
 */
const REBUILDABLE = String.raw`has() { for f; do [ ! -e "$f" ] || return 0; done; return 1; }
newest() { since=$(ls -dt "$@" 2>/dev/null | head -n 1); [ -n "$since" ]; }
rebuildable() {
  u=${'$'}{c%/*}; since=$t/found
  case ${'$'}{c##*/} in
    node_modules) has "$u/package.json" && has "$u/package-lock.json" "$u/pnpm-lock.yaml" "$u/yarn.lock" &&
      newest "$c/.package-lock.json" "$c/.modules.yaml" "$c/.yarn-integrity" "$c/.yarn-state.yml" ;;
    site-packages) u=${'$'}{u%/*/*}; has "$u/pyvenv.cfg" && has "$u"/../requirements*.txt "$u"/../*.lock && newest "$c"/*.dist-info/RECORD ;;
    debug | release) has "$c/.fingerprint" && has "$u/../Cargo.toml" ;;
    cache | server) has "$u/../package.json" ;;
    *) has "$c/CACHEDIR.TAG" ;;
  esac && ! has "$c/.git" && [ -z "$(git -c core.fsmonitor=false -C "$c" ls-files 2>/dev/null | head -n 1)" ]
}
named c | while IFS= read -r l; do
  decode "$l"; c=$p lean=-false
  if rebuildable; then all=-false; printf 'r%s\n' "$l"; else all=-true since=/; fi; walk "$c"
done >"$t/more"; cat "$t/more" >>"$t/found"`;

/** With `listed`, the script reads an earlier listing, and walks that one's roots. It also leaves out what is rebuildable. */
export function finding({ paths }: FilesTarget, limits: CommandLimits, listed = false): string {
  const pinning = (chosen: FilePath[], follows: boolean): string[] =>
    [...grouped(chosen, (path) => pinOf(path, limits, follows))].map(
      ([body, group]) => `for r in ${group.map(word).join(' ')}; do ${body}; done`,
    );
  const fresh = [':', ...pinning(paths, true)].join('\n');
  // A pattern is expanded again, because the call may have made new matches.
  const globs = paths.filter(({ glob }) => glob);
  const again = [`${FROM_LINES} <"$t/pins"`, ...pinning(globs, false)].join('\n');
  const roots = listed
    ? `sed -n 's/^#${TAB}//p' >"$t/pins"; if [ -s "$t/pins" ]; then ${again}\nelse printf 'pinned\\000'; ${fresh}\nfi`
    : `{ ${fresh}\n}`;
  const lean = listed ? '-true' : '-false';
  return [
    FUNCTIONS,
    `${roots} | ${TO_LINES} | sort -u >"$t/roots"`,
    walking(limits, listed),
    `{ all=-true since=/ lean=-false snap=-true depth='-maxdepth 0'; ways flat; depth= snap=-false; ways whole`,
    `lean=${lean}; ways tree; snap=-true; ways snap; snap=-false; } >"$t/found"`,
    ...(listed ? [REBUILDABLE] : []),
  ].join('\n');
}

/** Defines `walk PATH…`, and `ways WAY`, which walks the roots of one way. */
function walking({ precaution, never }: CommandLimits, listed: boolean): string {
  const forbidden = forbiddenPaths(never?.paths ?? []).map(
    ({ start, rest }) => `-path ${start && `"$(escaped ${start})"`}${quote(rest)}`,
  );
  const secrets = [
    '-path /etc/ssh',
    `-path '/etc/shadow*'`,
    ...PRIVATE_AT_HOME.flatMap((name) => [name, `${name}/*`]).map((name) => `-path "$h/${name}"`),
  ];
  const branches = [
    `${anyOf(['-path "$own"', '-path "$t"'])} -prune`,
    precaution && `$snap ${anyOf(secrets)} -prune`,
    forbidden.length > 0 && `${anyOf(forbidden)} -prune ${tag('x')}`,
    `${UNREADABLE} -prune ${tag('u')}`,
    listed && `$lean -type d ${CANDIDATES} -prune ${tag('c')}`,
    listed && `! $all ${anyOf(['! -type f', '! -newer "$since"', `-path '*/__pycache__/*'`, `-path '*/.cache/*'`])}`,
    `-type f ${tag('f')}`,
    `-type l ${tag('l')}`,
    `${anyOf(['-type d', '-type p'])} ${tag('o')}`,
  ];
  return `me=$(id -u); h=$(escaped "$(linked "$HOME")"); own=$(escaped "$(linked "${OWN_FOLDER}")")
walk() { find "$@" $depth ${branches.filter(Boolean).join(' -o ')} 2>>"$t/errors" | ${TO_LINES}; }
ways() {
  sed -n "s/^$1 //p" "$t/roots" >"$t/way"; set --
  while IFS= read -r l; do decode "$l"; [ ! -e "$p" ] && [ ! -L "$p" ] || set -- "$@" "$p"; done <"$t/way"
  [ $# = 0 ] || walk "$@"
}`;
}

/** Pins what is at `$r`. A pattern that matches nothing is no root. */
function pinOf(path: FilePath, { precaution }: CommandLimits, follows: boolean): string {
  const way = wayOf(path, precaution);
  const pins = `pin ${way} "$r"${path.follow && follows ? `; [ ! -L "$r" ] || pin ${way} "$(linked "$r")"` : ''}`;
  return path.glob ? `[ -e "$r" ] || [ -L "$r" ] || continue; ${pins}` : pins;
}

function wayOf({ path, recursive, moved, standing }: FilePath, precaution = false): Way {
  const inStore = standing === 'workspace' && PRIVATE_AT_HOME.some((name) => path.includes(`/${name}/`));
  if (precaution && recursive && standing !== 'protected' && !inStore) return 'snap';
  return recursive ? (moved ? 'whole' : 'tree') : 'flat';
}

function word({ path, glob }: FilePath): string {
  const rooted = path.startsWith('/') ? path : `./${path}`;
  return glob ? quotePattern(rooted) : quote(rooted);
}
