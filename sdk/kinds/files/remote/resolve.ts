import type { FilesTarget } from '../../../../shared/kinds/files/target.ts';
import { inBatches } from '../../../../shared/lists.ts';
import { matcher } from '../../../../shared/pattern.ts';
import type { FilePath } from '../../../../shared/protocol/file-path.ts';
import { collapse, isWithin } from '../../../../shared/shell/paths.ts';
import { quote, quotePattern } from '../../../../shared/shell/quote.ts';
import { parent } from '../../../system/disk/paths.ts';
import type { Door } from '../../../system/doors/door.ts';
import { neverCaptured } from '../../common/omissions.ts';
import type { Limits } from '../../driver.ts';
import type { FilesScope, Root } from '../scope/scope.ts';
import { Shell } from './shell.ts';

/**
 * `locate INDEX PATH FOLLOW` prints its first two arguments, the last folder on the way that can be entered, spelled with
 * no link in it, and the names that remain.
 * Without FOLLOW, a link at the very end is the entry itself. A SQLite database comes with its log.
 */
const LOCATE = `
start=$(pwd -P)
home=$(cd -P -- "\${HOME:-.}" 2>/dev/null; pwd -P)
locate() {
  p=$2 follow=$3 rest= links=40
  while :; do
    if [ -z "$follow" ] && [ -L "$p" ]; then :
    elif cd -P -- "$p/" 2>/dev/null; then break
    elif [ -L "$p" ] && [ $((links -= 1)) -gt 0 ]; then
      to=$(readlink -n "$p" && echo .) || exit
      case $to in /*) p=\${to%.} ;; *) p=\${p%/*}/\${to%.} ;; esac
      continue
    fi
    rest=/\${p##*/}$rest p=\${p%/*} follow=yes
  done
  printf '%s\\0' "$1" "$2" "$PWD" "$rest"
  if [ -f "$PWD$rest" ] && [ -f "$PWD$rest-wal" ]; then
    printf '%s\\0' "$1" "$2" "$PWD" "$rest-wal" "$1" "$2" "$PWD" "$rest-shm"
  fi
}`;

const ONE_CHARACTER = /\\.|\?|\[[!^]?\]?(?:\[:\w+:\]|\\.|[^\]/\\])*\]/gs;

interface Wanted extends FilePath {
  only?(named: string): boolean;
}

/** Pins paths as the machine beyond the door sees them, with its links, its globs and its home folder. */
export async function resolveRemote(target: FilesTarget, door: Door, limits: Limits): Promise<FilesScope> {
  const paths = target.paths.flatMap(withWidened);
  const shell = await Shell.open(door, LOCATE);
  const [home = '/', ...fields] = await shell
    .fields([String.raw`printf '%s\0' "$home"`, ...paths.map(locating)].join('\n'))
    .finally(() => shell.close());

  const roots = new Map<string, Root>();
  const add = (root: Root): unknown => roots.set(JSON.stringify(root), root);
  for (const [index, named = '', folder = '', rest = ''] of inBatches(fields, 4)) {
    const { recursive, metadata, moved, only } = paths[Number(index)] as Wanted;
    if (only?.(named) === false) continue;
    const path = collapse(folder + rest);
    add({ path, recursive, metadata, moved });
    // The call may make the folders that are missing on the way.
    for (let above = parent(path); !isWithin(folder, above); above = parent(above)) add({ path: above });
  }
  const never = neverCaptured(limits, home, (path) => path);
  return { roots: [...roots.values()], never, ownFolder: '', home, maxItemBytes: limits.maxItemBytes };
}

/**
 * To dash, `?` and `[…]` are one byte, but the call's own shell may match a letter such as `é`. So they are also
 * expanded as any text, of which the real matches are kept.
 */
function withWidened(wanted: FilePath): Wanted[] {
  const { path, glob } = wanted;
  const widened = glob ? path.replace(ONE_CHARACTER, (piece) => (piece.startsWith('\\') ? piece : '?*')) : path;
  if (widened === path) return [wanted];
  const matches = matcher(path.startsWith('/') ? path : `*/${path}`);
  return [wanted, { ...wanted, path: widened, only: (named) => /\P{ASCII}/u.test(named) && matches(named) }];
}

function locating({ path, glob, follow }: FilePath, index: number): string {
  const word = `${path.startsWith('/') ? '' : '"$start"/'}${glob ? quotePattern(path) : quote(path)}`;
  // Some shells match `.*` to the folder above, which no tool then removes.
  const skip =
    glob && !/(^|\/)\.\.?\/?$/.test(path) ? 'case $named in */. | */.. | */./ | */../) continue ;; esac; ' : '';
  const through = follow ? `; locate ${index} "$named" yes` : '';
  return `for named in ${word}; do ${skip}locate ${index} "$named" ''${through}; done`;
}
