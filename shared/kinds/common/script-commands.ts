import { LITERAL_START, pathPatterns } from '../../privacy/never.ts';
import { quote } from '../../shell/quote.ts';

/** Pieces that the plain commands of several kinds share. */

export const TAB = '\t';

/** Starts a script that has a temporary folder, `$t`. */
export const SCRATCH = `t=$(mktemp -d) || exit; trap 'chmod -R u+rwX "$t"; rm -rf "$t"' EXIT`;

/** Filters between names that end in NUL and lines, in which the byte 1 stands for a line break. */
export const TO_LINES = "tr '\\n\\000' '\\001\\n'";
export const FROM_LINES = "tr '\\001\\n' '\\n\\000'";

/** Starts a `revert`: reads the chosen lines into `$t/chosen`, and all of the step's output into `$t/saved`. */
export const READ_CHOICE = `read -r size; while IFS= read -r l && [ -n "$l" ]; do printf '%s\\n' "$l"; done >"$t/chosen"
cat >"$t/saved"; [ $(wc -c <"$t/saved") -eq "$size" ] || { echo 'the backup was cut short' >&2; exit 1; }`;

/** Makes a tar archive comparable: its files' sums, without their times. */
export const ARCHIVE_SUMS = `mkdir "$t/x" && tar -xf - -C "$t/x" && cd "$t/x" && find . -type f -exec cksum {} + | sort`;

export function failing(message: string): string {
  return `{ echo ${quote(message)} >&2; exit 1; }`;
}

/** Defines `linked PATH`, which prints the place that a path leads to. */
export const LINKED = `linked() { readlink -f "$1" 2>/dev/null || printf '%s\\n' "$1"; }`;

/** A stand-in for the home folder, which only the script knows. */
const HOME = '/\0';

/**
 * The `neverCapture` patterns for paths. Each has a `start`, a word of shell for a literal path, and the `rest` of the
 * pattern. A start counts also where its links lead, so the script needs `LINKED`.
 */
export function forbiddenPaths(never: readonly string[]): { start: string; rest: string }[] {
  return pathPatterns(never.map((pattern) => pattern.replace(/^~(?=\/|$)/, HOME))).flatMap((pattern) => {
    const [start] = LITERAL_START.exec(pattern) ?? [];
    if (start === undefined) return { start: '', rest: pattern };
    const path = start.replace(/\\(.)/gs, '$1');
    const word = path.startsWith(HOME) ? `"$HOME"${quote(path.slice(HOME.length))}` : quote(path);
    return [word, `"$(linked ${word})"`].map((one) => ({ start: one, rest: pattern.slice(start.length) }));
  });
}
