import { commandLine, quote, quotePattern } from '../../shell/quote.ts';
import { failing, forbiddenPaths, LINKED, TO_LINES } from '../common/script-commands.ts';
import type { KindCommands } from '../kind.ts';
import { listing, reverting, STORE_STASH } from './item-commands.ts';
import { CURRENT_BRANCH, type GitRemoteTarget, type GitTarget, placeOptions } from './target.ts';

const HARDENING = ['-c', 'core.fsmonitor=false', '-c', 'core.hooksPath=/dev/null', '-c', 'gc.auto=0'];
const BRANCH = '"$(g symbolic-ref -q HEAD || echo HEAD)"';
const ARCHIVE = 'tar -cf - -C "$t" .';
const NO_REPOSITORY = `g rev-parse --git-dir 2>&1 | grep -q -e 'not a git repository' -e 'cannot change to'`;
const UNPACK = 'tar -xf - -C "$t"';

/** Each part of a repository is a text file in a tar archive, beside one pack of the objects that they point at. */
export const git: KindCommands<GitTarget> = {
  kind: 'git',

  command(target, limits = {}) {
    const { refs = [], drops = [], keeps = [], index, stashes, config, unreachable } = target;
    const detached = '{ g symbolic-ref -q HEAD >/dev/null || g rev-parse HEAD; }';
    const tips = [
      drops.length > 0 && `g for-each-ref --format='%(objectname)' ${patterns(drops)}`,
      refs.length > 0 && detached,
      stashes && 'cut -d" " -f1 "$t/stashes"',
      index && `{ g diff-index --cached HEAD 2>/dev/null | cut -d" " -f2,4; ${BLOBS_WITHOUT_HEAD}; } | ${ONLY_BLOBS}`,
      unreachable && `g fsck --connectivity-only --no-reflogs --no-progress | sed -n 's/^dangling [a-z]* //p'`,
      `g for-each-ref --format='^%(objectname) %(refname)' refs/heads refs/tags | ${except(drops)} | cut -d" " -f1`,
      ...keeps.map(excluded),
    ];
    return script(target, [
      `${NO_REPOSITORY} && { ${ARCHIVE}; exit; }`,
      index && refusingStaged(limits.never?.paths ?? []),
      refs.length > 0 && `g for-each-ref --format='update %(refname) %(objectname)' ${patterns(refs)} >"$t/refs"`,
      refs.includes('HEAD') && 'g symbolic-ref -q HEAD >"$t/HEAD" || g rev-parse HEAD >"$t/HEAD"',
      refs.includes(CURRENT_BRANCH) && 'g symbolic-ref -q HEAD >/dev/null || g rev-parse HEAD >"$t/HEAD"',
      index && 'g ls-files -z --stage --full-name :/ >"$t/index"',
      stashes &&
        `g log -g --format='%H %gd %gs' --date=raw --ignore-missing refs/stash -- | ${OLDEST_FIRST} >"$t/stashes"`,
      config?.length && 'cp "$(g rev-parse --path-format=absolute --git-common-dir)/config" "$t/config"',
      `{ ${tips.filter(Boolean).join('; ')}; } | g pack-objects --revs --stdout -q >"$t/pack"`,
      ARCHIVE,
    ]);
  },

  restore(target) {
    const { refs = [], index, stashes, config } = target;
    const head = 'case $h in refs/*) g symbolic-ref HEAD "$h";; *) g update-ref --no-deref HEAD "$h";; esac';
    return script(target, [
      UNPACK,
      '[ -f "$t/pack" ] || exit 0',
      'g unpack-objects -q <"$t/pack"',
      refs.length > 0 && `grep -v -e '/HEAD ' -e ' refs/stash ' "$t/refs" | g update-ref --stdin`,
      refs.length > 0 && `if [ -f "$t/HEAD" ]; then read -r h <"$t/HEAD"; ${head}; fi`,
      index && 'g read-tree --empty; g update-index -z --index-info <"$t/index"',
      stashes &&
        `while read -r s d z m; do g stash list --format=%H | grep -qx "$s" || ${STORE_STASH}; done <"$t/stashes"`,
      config?.length && 'cp "$t/config" "$(g rev-parse --path-format=absolute --git-common-dir)/config"',
    ]);
  },

  itemised: (target, limits) => ({
    list: script(target, [`${NO_REPOSITORY} && exit`, ...listing(target)]),
    command: git.command(target, limits) as string,
    revert: script(target, reverting(target)),
  }),
};

/** Fails if a file that is never captured has staged content, which the pack would hold. */
function refusingStaged(never: readonly string[]): string | undefined {
  const patterns = forbiddenPaths(never).map(({ start, rest }) => start + quotePattern(rest));
  if (patterns.length === 0) return undefined;
  const staged = `{ g diff-index -z --cached --name-only --diff-filter=d HEAD 2>/dev/null || g ls-files -z --full-name :/; } | ${TO_LINES}`;
  const refuse = 'echo "$top/$p is staged, and is never captured, by policy" >&2; exit 1';
  return `${LINKED}; top=$(g rev-parse --show-toplevel); ${staged} | while IFS= read -r p; do case $top/$p in ${patterns.join(' | ')}) ${refuse} ;; esac; done`;
}

/** Also leaves only the date of `stash@{date}`. */
const OLDEST_FIRST = `sed 's/ stash@{/ /;s/} / /;1!G;h;$!d'`;
const BLOBS_WITHOUT_HEAD = 'g ls-files -u :/; g rev-parse -q --verify HEAD >/dev/null || g ls-files -s :/';
/** From lines that start with a mode and an id. A submodule's commit is not in this repository. */
const ONLY_BLOBS = `awk '$1 ~ /^1[02]0/ && $2 !~ /^0*$/ { print $2 }'`;

/** The remote's refs are fetched into a bare repository, which is the archive. It holds their whole history. */
export const gitRemote: KindCommands<GitRemoteTarget> = {
  kind: 'git-remote',
  stable: 'mkdir "$t/x" && tar -xf - -C "$t/x" && git --git-dir="$t/x" for-each-ref',

  command(target, limits = {}) {
    const hosts = (limits.never?.hosts ?? []).map((host) => quotePattern(host.toLowerCase()));
    const host = `$(printf %s "$u" | sed -E 's,^[a-z+]*://,,; s,^[^/]*@,,; s,[:/].*,,' | tr A-Z a-z)`;
    const closed = failing("the remote's host is never captured, by policy");
    const words = target.refs.map((ref) => {
      if (ref === CURRENT_BRANCH) return `${BRANCH} $(g config "branch.$(g branch --show-current).merge")`;
      return quote(ref.endsWith('/') ? `${ref}*` : ref);
    });
    return script(target, [
      address(target),
      hosts.length > 0 && `case ${host} in ${hosts.join(' | ')}) ${closed} ;; esac`,
      'git init -q --bare "$t"',
      `l=$(g ls-remote --refs -- "$u" ${words.join(' ')})`,
      `[ -z "$l" ] || echo "$l" | awk '{ print "+" $2 ":" $2 }' | git --git-dir="$t" fetch -q --no-tags --stdin -- "$u"`,
      ARCHIVE,
    ]);
  },

  restore: (target) =>
    script(target, [
      address(target),
      UNPACK,
      `[ -z "$(git --git-dir="$t" for-each-ref)" ] || git --git-dir="$t" push -q -- "$u" '+refs/*:refs/*'`,
    ]),
};

/** Sets `$u`. A relative path starts where the push ran. */
function address({ remote, repository }: GitRemoteTarget): string {
  const ofBranch = (name: string): string => `g config "branch.$(g branch --show-current).${name}"`;
  const usual = `$(${ofBranch('pushRemote')} || g config remote.pushDefault || ${ofBranch('remote')} || echo origin)`;
  const lookUp = 'u=$(g remote get-url --push -- "$r" 2>/dev/null || printf %s "$r")';
  const rooted = `case $u in /* | '~'* | *:*) ;; *) u=${quote(repository.cwd)}/$u;; esac`;
  return `r=${remote === undefined ? usual : quote(remote)}; ${lookUp}; ${rooted}`;
}

function script(
  { repository }: Pick<GitTarget, 'repository'>,
  lines: (string | number | boolean | undefined)[],
): string {
  const program = commandLine(['git', '--no-optional-locks', ...HARDENING, ...placeOptions(repository)]);
  const start = ['set -e', `g() { ${program} "$@"; }`, 't=$(mktemp -d)', `trap 'rm -rf "$t"' EXIT`];
  return [...start, ...lines.filter(Boolean)].join('; ');
}

function patterns(refs: string[]): string {
  return refs.map((ref) => (ref === CURRENT_BRANCH ? BRANCH : quote(ref))).join(' ');
}

/** Passes the lines whose second word is none of these refs, nor starts as one does. */
function except(refs: string[]): string {
  return refs.length === 0 ? 'cat' : `{ grep -vF ${refs.map((ref) => `-e ${patterns([ref])}`).join(' ')} || :; }`;
}

function excluded(revision: string): string {
  return `{ g rev-parse -q --verify ${quote(`${revision}^{commit}`)} || :; } | sed 's/^/^/'`;
}
