import { inBatches } from '../../../../shared/lists.ts';
import { escapePattern } from '../../../../shared/pattern.ts';
import { commandLine } from '../../../../shared/shell/quote.ts';
import { baseName, parent } from '../../../system/disk/paths.ts';
import { GapError } from '../../../system/gap-error.ts';
import { batches } from '../../common/batches.ts';
import type { Root } from '../scope/scope.ts';
import { VIRTUAL } from '../walk.ts';
import type { Shell } from './shell.ts';

/** One entry beyond the door. It is `hidden` if a folder above it cannot be searched, so that it may not even exist. */
export interface Listed {
  type: 'file' | 'folder' | 'link' | 'fifo' | 'disk' | 'hidden';
  /** For an entry that cannot be opened: its mode, owner, group and time, or empty if there is no `stat`. */
  locked?: string;
  /** For a file that is large, or has several names. */
  numbers?: { inode: string; links: number; size: number };
}

export interface Listing {
  entries: Map<string, Listed>;
  /** The names in each folder. */
  names: Map<string, string[]>;
}

export const LARGE_FILE_BYTES = 1 << 20;

/** Each of these prints records of three fields: a tag, a detail and a path. */
const CLASSIFY = `
for p; do
  if [ -L "$p" ]; then type=link
  elif [ -d "$p" ]; then type=folder
  elif [ -f "$p" ]; then type=file
  elif [ -p "$p" ]; then type=fifo
  elif [ -b "$p" ]; then type=disk
  else continue; fi
  printf '%s\\0' $type '' "$p"
  case $type in file) [ -r "$p" ] ;; folder) [ -r "$p" ] && [ -x "$p" ] ;; esac ||
    printf '%s\\0' locked "$(stat -c '%a %u %g %.9Y' "$p" 2>/dev/null || stat -f '%Mp%Lp %u %g %Fm' "$p" 2>/dev/null)" "$p"
done`;
const MEASURE = `for p; do printf '%s\\0' numbers "$(ls -ldin "$p")" "$p"; done`;

const EACH = commandLine([
  ...['-exec', 'sh', '-c', CLASSIFY, 'sh', '{}', '+'],
  ...['(', '!', '-type', 'f', '-o', '-links', '1', '-size', `-${LARGE_FILE_BYTES}c`, '-o'],
  ...['-exec', 'sh', '-c', MEASURE, 'sh', '{}', '+', ')'],
]);

/**
 * `stamps FILE…` prints the inode, size and times of each file, or nothing if there is no `stat`.
 * `list flat|deep PATH…` lists the paths that are there and are reached through no link.
 */
export const LIST = `
flat() { find "$@" ${EACH} -prune; }
reach() {
  above=\${1%/*}
  if enter "$above"; then [ -e "$1" ] || [ -L "$1" ]; return; fi
  while [ -n "$above" ] && [ ! -e "$above" ]; do above=\${above%/*}; done
  if [ -d "$above" ] && [ ! -x "$above" ]; then printf '%s\\0' hidden '' "$1"; fi
  return 1
}
stamps() {
  for p; do printf '%s\\0' "$(stat -c '%i:%s:%.9Y:%.9Z' "$p" 2>/dev/null || stat -f '%i:%z:%Fm:%Fc' "$p" 2>/dev/null)"; done
}
list() {
  how=$1; shift
  for p; do shift; if reach "$p"; then set -- "$@" "$p"; fi; done
  cd /; [ $# -gt 0 ] || return 0
  { said=$($how "$@" 2>&1 >&3) || printf '%s\\0' failed "\${said:-find failed}" ''; } 3>&1
}`;

/** Ignorable errors: the listing itself shows a denied entry, and an entry that just vanished needs no backup. */
const EXPECTED_ERROR = /(Permission denied|No such file or directory)$/;

/** What is at and below some roots, but not in the `pruned` folders. No content is sent. The shell must have been opened with `LIST`. */
export async function list(shell: Shell, roots: readonly Root[], pruned: string[] = []): Promise<Listing> {
  const tests = [...VIRTUAL, ...pruned].map((path) => commandLine(['-path', escapePattern(path)]));
  const deep = `deep() { find "$@" ${EACH} \\( ${tests.join(' -o ')} \\) -prune; }`;
  const lines = (how: string, recursive: boolean): string[] => {
    const paths = roots.filter((root) => (root.recursive ?? false) === recursive).map(({ path }) => path);
    return Array.from(batches([...new Set(paths)], String), (batch) => commandLine(['list', how, ...batch]));
  };
  const fields = await shell.fields([deep, ...lines('flat', false), ...lines('deep', true)].join('\n'));

  const listing: Listing = { entries: new Map(), names: new Map() };
  const details: [path: string, detail: Partial<Listed>][] = [];
  for (const [tag, detail = '', path = ''] of inBatches(fields, 3)) {
    if (tag === 'failed') {
      const error = detail.split('\n').find((line) => !EXPECTED_ERROR.test(line));
      if (error !== undefined) throw new GapError('unreadable', error);
    } else if (tag === 'locked') details.push([path, { locked: detail }]);
    else if (tag === 'numbers') details.push([path, { numbers: numbersOf(detail) }]);
    else add(listing, path, tag as Listed['type']);
  }
  for (const [path, detail] of details) Object.assign(listing.entries.get(path) ?? {}, detail);
  return listing;
}

function add({ entries, names }: Listing, path: string, type: Listed['type']): void {
  if (entries.has(path) || path === '/') return;
  entries.set(path, { type });
  const siblings = names.get(parent(path)) ?? [];
  siblings.push(baseName(path));
  names.set(parent(path), siblings);
}

function numbersOf(line: string): Listed['numbers'] {
  const [, inode, links, size] = /^\s*(\d+) +\S+ +(\d+) +\S+ +\S+ +(\d+) /.exec(line) ?? [];
  return inode === undefined ? undefined : { inode, links: Number(links), size: Number(size) };
}
