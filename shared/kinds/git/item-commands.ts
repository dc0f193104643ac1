import { quote } from '../../shell/quote.ts';
import { FROM_LINES, READ_CHOICE, TAB, TO_LINES } from '../common/script-commands.ts';
import type { GitTarget } from './target.ts';

/** Lines of the git kind's `list` and `revert`, in which `g` is git and `$t` a temporary folder. */

const CONFIG = '"$(g rev-parse --path-format=absolute --git-common-dir)/config"';
const VALUE = '%(if)%(symref)%(then)%(symref)%(else)%(objectname)%(end)';

function prefixOf({ repository }: GitTarget): string {
  return quote(`${repository.gitDir?.startsWith('/') ? repository.gitDir : repository.cwd}/`);
}

/** An item is a ref, HEAD, an index entry, a stash or the configuration. All refs are listed, since `@` may move. */
export function listing(target: GitTarget): (string | false | undefined)[] {
  const { refs = [], index, stashes, config = [], unreachable } = target;
  const sum = (name: string): string => `printf '%s\\t${name}\\n' "$(cksum <"$t/part")" >>"$t/list"`;
  return [
    ': >"$t/list"',
    refs.length > 0 && `g for-each-ref --format='${VALUE}%09%(refname)' >"$t/part"`,
    refs.length > 0 && `sed '/${TAB}refs\\/stash$/d' "$t/part" >>"$t/list"`,
    refs.length > 0 && `h=$(g symbolic-ref -q HEAD || g rev-parse HEAD); printf '%s\\tHEAD\\n' "$h" >>"$t/list"`,
    index && 'g ls-files -z --stage --full-name :/ >"$t/part"',
    index && `${TO_LINES} <"$t/part" | LC_ALL=C sed 's,${TAB},&index/,' >>"$t/list"`,
    stashes && `g log -g --format='stash%x09stash/%H' --ignore-missing refs/stash -- >>"$t/list"`,
    config.length > 0 && `cp ${CONFIG} "$t/part"; ${sum('config')}`,
    unreachable && `g fsck --connectivity-only --no-reflogs --no-progress | sort >"$t/part"; ${sum('dangling')}`,
    `P=${prefixOf(target)} LC_ALL=C awk '{ at = index($0, "\\t"); print substr($0, 1, at) ENVIRON["P"] substr($0, at + 1) }' "$t/list"`,
  ];
}

/** The chosen lines hold the values to write. The archive gives the objects, the stashes' messages and the configuration. */
export function reverting(target: GitTarget): string[] {
  const prefix = prefixOf(target);
  const keys = 'at = index($0, "\\t"); v = substr($0, 1, at - 1); k = substr($0, at + 1 + length(ENVIRON["P"]))';
  const awk = (program: string): string => `P=${prefix} LC_ALL=C awk '{ ${keys} } ${program}' "$t/chosen"`;
  const none = `z=$(g hash-object --stdin </dev/null | tr 1-9a-f 0)`;
  return [
    READ_CHOICE,
    'tar -xf "$t/saved" -C "$t"',
    '[ ! -f "$t/pack" ] || g unpack-objects -q <"$t/pack"',
    `${awk('k !~ /^index\\// { print k, v }')} | sort -k2 >"$t/others"`,
    `while read -r k v; do case $k:$v in
  config:*) cp "$t/config" ${CONFIG} ;;
  dangling:* | stash/*:stash) ;;
  stash/*) n=$(g stash list --format='%H %gd' | sed -n "s/^\${k#stash/} //p" | head -n 1); g stash drop -q "$n" ;;
  *:-) g update-ref --no-deref -d "$k" ;;
  *:refs/*) g symbolic-ref "$k" "$v" ;;
  *) g update-ref --no-deref -m 'unregret undo' "$k" "$v" ;;
esac; done <"$t/others"`,
    `[ ! -f "$t/stashes" ] || while read -r s d z m; do ! grep -qx "stash/$s stash" "$t/others" || ${STORE_STASH}; done <"$t/stashes"`,
    // Mode 0 takes all of a path's stages out, before its earlier ones go in.
    `${none}; export z; ${awk('k ~ /^index\\// { print "0 " ENVIRON["z"] "\\t" substr(k, 7) }')} >"$t/entries"`,
    `${awk('k ~ /^index\\// && v != "-" { print v "\\t" substr(k, 7) }')} >>"$t/entries"`,
    `[ ! -s "$t/entries" ] || ${FROM_LINES} <"$t/entries" | g update-index -z --index-info`,
  ];
}

/** Stores the stash `$s`, with the date `$d $z` and the message `$m`. */
export const STORE_STASH = '(export GIT_COMMITTER_DATE="@$d $z"; g update-ref --create-reflog -m "$m" refs/stash "$s")';
