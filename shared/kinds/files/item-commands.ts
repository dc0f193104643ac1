import { FROM_LINES, READ_CHOICE, SCRATCH, TAB } from '../common/script-commands.ts';
import type { CommandLimits, Itemised } from '../kind.ts';
import { finding } from './finding-commands.ts';
import type { FilesTarget } from './target.ts';

/** A file that went or grew while the script ran is no failure. */
const UNLESS_FAILED = `! grep -v -e 'No such file' -e 'as we read' -e 'Removing leading' -e 'previous errors' "$t/errors" >&2`;

const ARCHIVE = `named flo | ${FROM_LINES} | tar -cPf - --no-recursion --null -T - 2>>"$t/errors" || [ -s "$t/errors" ] || exit
${UNLESS_FAILED}`;

/** With no listing to name them, entries that are left out fail the step. */
const WHOLE = `named x | sed 's/$/ is never captured, by policy/' >>"$t/errors"; named u | sed 's/$/ cannot be read/' >>"$t/errors"
${UNLESS_FAILED} || exit`;

/** `each TAGS FUNCTION` prints a fingerprint and the name of those entries. A name with a line break is done alone. */
const LIST = String.raw`sed 's/^/#${TAB}/' "$t/roots"
if stat -c %f / >/dev/null 2>&1; then o=-c mode=m%f:%u:%g stamp=%s.%Y name=%n; else o=-f mode=m%Xp:%u:%g stamp=%z.%m name=%N; fi
stats() { xargs -0 -r stat "$o" "$format${TAB}$name"; }
sums() { xargs -0 -r cksum | sed 's/^/c/; s/ /:/; s/ /${TAB}/'; }
each() {
  grep -q "^[$1]" "$t/found" || return 0
  named "$1" | grep -v "$soh" | ${FROM_LINES} | fingerprints "$2"
  ! grep -q "$soh" "$t/found" || named "$1" | grep "$soh" | while IFS= read -r l; do
    printf '%s\t%s\n' "$(printf '%s\n' "$l" | ${FROM_LINES} | fingerprints "$2" | head -n 1 | cut -f1)" "$l"
  done
} 2>>"$t/errors"
fingerprints() { if [ "$1" = sums ]; then sums; else stats; fi; }
format=$mode; each flo stats; each f sums
format=!excluded:$stamp; each x stats; format=!unreadable:$stamp; each u stats; format=!rebuildable:; each r stats
named l | while IFS= read -r l; do
  decode "$l"; v=$(readlink "$p"); case $v in *[![:print:]]*) v=$(printf %s "$v" | cksum) ;; esac; printf 'l%s\t%s\n' "$v" "$l"
done
${UNLESS_FAILED}`;

/** Unpacks the archive aside, unlocks what the call made unreadable, removes what the call made from the bottom up, and copies the chosen entries in. */
const REVERT = `export LC_ALL=C; ${SCRATCH}
${READ_CHOICE}
chosen() { grep "$@" "$t/chosen" | cut -f2- | sort -ru; }
mkdir "$t/x"; tar -xpf "$t/saved" -C "$t/x" 2>"$t/errors" || { cat "$t/errors" >&2; exit 1; }
grep '^=m' "$t/chosen" | sort -t '${TAB}' -k2 | while IFS='${TAB}' read -r m p; do
  m=\${m%%:*}; [ -L "$p" ] || [ ! -e "$p" ] || chmod "$(printf %05o "0x\${m#???}")" "$p"
done
chosen '^m4' | while IFS= read -r p; do [ -L "$p" ] || [ ! -d "$p" ] || [ -w "$p" ] || chmod u+w "$p"; done
chosen '^-' | ${FROM_LINES} | xargs -0 -r rm -fd
chosen -v '^[-=]' | sort | sed 's,^/,./,' | ${FROM_LINES} >"$t/names"
[ ! -s "$t/names" ] || tar -cf - -C "$t/x" --no-recursion --null -T "$t/names" | tar -xpf - -C /`;

/** A `command` that enforces policy's patterns for paths. */
export function screened(target: FilesTarget, limits: CommandLimits): string {
  return [finding(target, limits), ...(limits.precaution ? [] : [WHOLE]), ARCHIVE].join('\n');
}

export function itemised(target: FilesTarget, limits: CommandLimits): Itemised {
  const found = finding(target, limits, true);
  return { list: `${found}\n${LIST}`, command: `${found}\n${ARCHIVE}`, revert: REVERT };
}
