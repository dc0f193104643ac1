import fs from 'node:fs';
import { hasRawBytes } from '../../../shared/format/names.ts';
import type { FilePath } from '../../../shared/protocol/file-path.ts';
import type { Gap } from '../../../shared/protocol/planning/gap.ts';
import { argumentsOfLoneRemoval } from '../../../shared/tools/lone-removal.ts';
import type { FileMeta } from '../../kinds/common/file-meta.ts';
import { databaseOf, endangers, type FilesScope, logsOf, resolveFiles, walk } from '../../kinds/files/index.ts';
import { paced } from '../../system/deadline.ts';
import { mayBeDatabase } from '../../system/disk/descriptors.ts';
import { baseName, native, parent, physical, physicalEntry } from '../../system/disk/paths.ts';
import { Spellings } from '../../system/disk/spelling.ts';
import { openDoor } from '../../system/doors/open.ts';
import { MEGABYTE } from '../../system/settings/settings.ts';
import { type Context, limitsFor, policyOf } from '../context.ts';
import { answer } from '../facts/facts.ts';
import { modeOf } from '../planning/modes.ts';
import { refreshPolicy } from '../planning/service-state.ts';
import { uploadsFirst } from '../protect/before.ts';

const { R_OK, W_OK, X_OK } = fs.constants;
/** Options with which rm prints nothing, and prompts only for unwritable files when there is no `-f`. */
const QUIET_OPTION = /^(-[rRf]+|--recursive|--force)$/;

/** An `rm` that a rename can stand in for. */
export interface Removal {
  /** The paths to remove. All of them exist and are removable. */
  scope: FilesScope;
  /** Acceptable gaps in the backup. */
  gaps: Gap[];
  /** The real `rm` command for any operands that do not exist, so that rm gives its own message and exit status. */
  rest?: string[];
}

/** `undefined` unless renaming is sure to leave the same state, status and messages, and as good a backup, as copying. */
export async function renamable(context: Context, command: string): Promise<Removal | undefined> {
  const { env, cwd, workspace } = context;
  const printer = argumentsOfLoneRemoval(command);
  if (printer === undefined) return undefined;
  await refreshPolicy(context.account);
  const policy = policyOf(context);
  // Any other mode has to decide first whether the call is worth a backup.
  if (uploadsFirst(policy, env) || modeOf(context).mode !== 'full') return undefined;
  const { signal } = new AbortController();
  const { value } = await answer({ kind: 'output', command: printer, cwd }, { env, policy, workspace, signal });
  const words = typeof value === 'string' ? value.split('\0').slice(0, -1) : [];
  // GNU takes an option after an operand for an option, and BSD for a file, so such a line is left to rm.
  const firstOperand = words.findIndex((word) => !QUIET_OPTION.test(word));
  const options = words.slice(0, firstOperand);
  const operands = words.slice(firstOperand + Number(words[firstOperand] === '--'));
  if (firstOperand < 0 || (words[firstOperand] !== '--' && operands.some((word) => word.startsWith('-'))))
    return undefined;

  try {
    const full = (operand: string): string =>
      operand.startsWith('/') || operand === '' ? operand : `${cwd}/${operand}`;
    const isThere = (operand: string): boolean =>
      fs.lstatSync(native(full(operand)), { throwIfNoEntry: false }) !== undefined;
    const [present, missing] = [operands.filter(isThere).map(full), operands.filter((operand) => !isThere(operand))];
    const has = (letters: RegExp, long: string): boolean =>
      options.some((option) => option === long || letters.test(option));
    const roots = rootsOf(present, context, has(/^-f*[rR]/, '--recursive'));
    if (roots === undefined || roots.some(({ path }) => databaseOf(path)) || missing.some(hasRawBytes))
      return undefined;

    const scope = resolveFiles({ paths: roots }, limitsFor(context, {}));
    const gaps = endangers(scope, context.account.ownFolder)
      ? undefined
      : await inspect(scope, context, has(/^-[rR]*f/, '--force'));
    return gaps && { scope, gaps, rest: missing.length > 0 ? ['rm', ...options, '--', ...missing] : undefined };
  } catch {
    return undefined; // Some entry is not removable. Fall back to rm, which reports it.
  }
}

function rootsOf(operands: string[], { cwd }: Context, recursive: boolean): FilePath[] | undefined {
  const roots = new Set<string>();
  const spellings = new Spellings();
  const entryAt = (path: string): string => spellings.of(physicalEntry(path));
  for (const operand of operands) {
    const plain = operand.replace(/\/+$/, '');
    const stats = fs.lstatSync(native(plain));
    // rm refuses `.` and `..`, and reads `link/` as what the link leads to.
    if (/^\.{0,2}$/.test(baseName(plain)) || (stats.isDirectory() ? !recursive : plain !== operand)) return undefined;
    roots.add(entryAt(plain));
  }
  // An operand's path must not pass through another operand, which rm would have removed by then.
  const passesThrough = (path: string): boolean =>
    path !== '/' && (roots.has(entryAt(path)) || passesThrough(parent(path)));
  const folders = new Set([
    cwd,
    physical(cwd),
    ...operands.map((operand) => parent(operand.replace(/\/+$/, ''))),
    ...[...roots].map(parent),
  ]);
  if (roots.size === 0 || roots.size < operands.length || [...folders].some(passesThrough)) return undefined;
  return [...roots].map((path) => ({ path, recursive: true }));
}

/** Looks at every entry without reading one. Throws if this user could not remove it, or read it later. */
async function inspect(
  scope: FilesScope,
  { account, settings, env, cwd }: Context,
  force: boolean,
): Promise<Gap[] | undefined> {
  const door = openDoor({ env, cwd });
  const { dev } = fs.statSync(account.ownFolder);
  const gaps = new Set<Gap>();
  let bytes = 0;
  for (const { path } of scope.roots) fs.accessSync(native(parent(path)), W_OK | X_OK);
  for await (const item of paced(walk(scope, door), door.signal)) {
    if ('gap' in item) {
      if (item.gap.blocking) return undefined;
      gaps.add(item.gap);
      continue;
    }
    const { type, inode, uid } = item.meta as FileMeta;
    // A file could still change after the move, through a hard link or a database log that stays behind.
    if (inode !== undefined || ![0, uid].includes(process.geteuid?.() ?? -1)) return undefined;
    if (item.content && mayBeDatabase(item.content.size ?? 0) && logsOf(item.key).length > 0) return undefined;
    if (type === 'folder' && fs.lstatSync(native(item.key)).dev !== dev) return undefined;
    if (type !== 'link')
      fs.accessSync(native(item.key), type === 'folder' ? R_OK | W_OK | X_OK : force ? R_OK : R_OK | W_OK);
    bytes += item.content?.size ?? 0;
  }
  const { bavail, bsize } = fs.statfsSync(account.ownFolder);
  return bytes < Math.min(bavail * bsize * 0.9, settings.spoolMegabytes * MEGABYTE) ? [...gaps] : undefined;
}
