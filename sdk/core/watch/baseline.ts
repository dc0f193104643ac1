import { type Entry, type ItemEntry, isUnread, type SavedStep } from '../../../shared/format/record.ts';
import { readTree, TreeWriter } from '../../../shared/format/tree.ts';
import { type FileItem, type FilesScope, files, Holders, resolveFiles, sameFile } from '../../kinds/files/index.ts';
import { withDeadline } from '../../system/deadline.ts';
import { baseName, child, parent } from '../../system/disk/paths.ts';
import type { Recorded } from '../capture/backup.ts';
import { Calls, type OpenCall } from '../capture/calls.ts';
import type { Draft } from '../capture/draft.ts';
import { savedItem } from '../capture/source.ts';
import { type Context, limitsFor } from '../context.ts';
import { amend } from './amend.ts';
import { lstat } from './baseline-paths.ts';
import { BaselineStore, pinnedRecord, type Setting, type Settings, unpinBaseline } from './baseline-store.ts';
import { Journal, nextId } from './journal.ts';
import { Saving } from './saving.ts';

/**
 * Where the kernel does not watch, nothing holds a compiled program before it overwrites a setting in the home folder.
 * The baseline is a copy of those settings from before the call. What differs afterwards joins the call's backup.
 */

/** A file that changed this often between calls may have been changed by someone else during one too. */
const STRAYS_FOR_DOUBT = 2;
/** A file that changed this often between calls is some program's own record. */
const STRAYS_FOR_STATE = 4;
/** The files by which Vim, Emacs, nano and Kate mark `NAME` as open. */
const EDITOR_MARKS = ['.NAME.swp', 'NAME.swp', '.#NAME', '#NAME#', '.NAME.kate-swp'];

/** Takes the baseline for a call that is about to start. Without it the call goes on, with the backup that it has. */
export async function pinBaseline(context: Context, recorded: Recorded, watched: boolean): Promise<void> {
  await withStore(context, (store) => store.pin(recorded.open.backup, watched ? undefined : recorded)).catch(() => {});
}

/** Saves the earlier state of the settings that changed since the call `began`, if any did. */
export async function addBaseline(context: Context, call: OpenCall, saving: () => Saving, began = 0): Promise<void> {
  await withStore(context, async (store) => {
    const before = store.pinned(call.backup);
    if (before === undefined) return;
    const now = await store.update({ betweenCalls: false });
    if (now === before) return;
    const paths: string[] = [];
    for (const path of changedPaths(before, now).sort()) {
      const isEarly = ((now.get(path) ?? now.get(parent(path)))?.ctime ?? began) < Math.floor(began);
      if (!isEarly && !(await isSaved(context, call, path))) paths.push(path);
    }
    if (paths.length > 0) await saving().baseline((draft) => stepOf(paths, before, store, draft));
  }).catch(() => {});
}

/**
 * For a call that nothing watched. Its backup may be on the service by now, so if a setting changed, another replaces
 * it. Resolves to the call as it then stands.
 */
export async function withBaseline(context: Context, call: OpenCall): Promise<OpenCall> {
  const { account } = context;
  const recorded = pinnedRecord(account, call.backup);
  let saving: Saving | undefined;
  const begin = (): Saving => {
    const { roots: _, ...scope } = resolveFiles({ paths: [] }, limitsFor(context, {}));
    const journal = new Journal(account.vault.spool, nextId(call.backup));
    journal.add({ ...(recorded as Recorded), scope, exists: true, kernel: false });
    saving = new Saving(context, journal, scope, { refuses: false, mask: (gaps) => gaps });
    return saving;
  };
  if (recorded) await addBaseline(context, call, begin);
  unpinBaseline(account, call.backup);
  if (saving === undefined) return call;
  try {
    saving.handOver();
    const amended = (await amend(account.vault, saving.journal)) as OpenCall;
    new Calls(account.vault).end(amended);
    return amended;
  } finally {
    saving.journal.remove();
  }
}

async function stepOf(paths: string[], before: Settings, store: BaselineStore, draft: Draft): Promise<SavedStep> {
  const tree = new TreeWriter<Entry>((node) => draft.addNode(node));
  const total = { count: 0, bytes: 0 };
  for (const path of paths) {
    const setting = before.get(path);
    const entry = setting && (await copyInto(draft, store, path, setting));
    if (entry) tree.add(entry);
    if (!entry || isUnread(entry)) continue;
    total.count++;
    total.bytes += entry.content?.size ?? 0;
  }
  const [holders, target] = [new Holders(), { paths: paths.map((path) => ({ path })) }];
  const reason = 'these settings in the home folder changed while the call ran';
  return {
    step: { kind: files.kind, target, tier: 3, precaution: true, reason },
    capture: { scope: store.source(paths).scope, items: tree.finish(), ...total },
    doubted: paths.filter((path) => hasOtherWriter(path, before, holders)),
  };
}

/** Whether a step from before the call holds this path, or knows that it was absent. */
async function isSaved({ account }: Context, { backup, steps }: OpenCall, path: string): Promise<boolean> {
  for (const { step, capture } of steps) {
    if (step.kind !== files.kind || step.door?.length || !capture) continue;
    if (!files.covers?.(capture.scope as FilesScope, path)) continue;
    const nodes = new Calls(account.vault).nodes(backup);
    const entryAt = async (key: string): Promise<Entry | undefined> => {
      for await (const entry of readTree<Entry>(capture.items, async (hash) => nodes.read(hash), key))
        return entry.key === key ? entry : undefined;
      return undefined;
    };
    const entry = (await entryAt(path)) ?? (await entryAt(parent(path)));
    if (entry && !isUnread(entry)) return true;
  }
  return false;
}

function withStore<T>(context: Context, work: (store: BaselineStore) => Promise<T>): Promise<T> {
  const deadline = Date.now() + context.settings.snapshot.seconds * 1000;
  return withDeadline(deadline, async (signal) => work(await BaselineStore.open(context, signal)));
}

function changedPaths(before: Settings, now: Settings): string[] {
  const changed = [...before].filter(([path, setting]) => hasChanged(path, setting, now.get(path)));
  const isNew = (path: string): boolean => before.get(parent(path))?.names?.includes(baseName(path)) === false;
  const made = [...now.keys()].filter(isNew).flatMap((path) => wholeTree(path, now) ?? []);
  return [...changed.map(([path]) => path), ...made];
}

function hasChanged(path: string, before: Setting, now: Setting | undefined): boolean {
  if (now === undefined) {
    // A path may also have left the baseline's bounds, or grown out of its folder's.
    const stats = lstat(path);
    return stats === undefined || (stats.isFile() && stats.ctimeMs > before.ctime);
  }
  // A file that was too large to copy counts only when it shrinks, so that its loss is named.
  if (!before.entry || !now.entry) return before.entry !== now.entry && before.ctime !== now.ctime;
  if (sameFile(fileOf(before.entry), fileOf(now.entry))) return false;
  return (before.strays?.length ?? 0) < STRAYS_FOR_STATE || now.entry.content?.size === 0;
}

/** A new path with all that is below it. A new folder that also holds other things than settings is left alone. */
function wholeTree(path: string, now: Settings): string[] | undefined {
  const { entry, names } = now.get(path) ?? {};
  if (entry === undefined) return undefined;
  if (fileOf(entry).meta.type !== 'folder') return [path];
  const below = names?.map((name) => wholeTree(child(path, name), now));
  return below?.every((paths) => paths !== undefined) ? [path, ...below.flat()] : undefined;
}

async function copyInto(draft: Draft, store: BaselineStore, key: string, { entry, stamp }: Setting): Promise<Entry> {
  // The file is known to have changed, so its loss must show even if it was too fresh to have a stamp.
  const lost: Entry = { key, unread: 'key', stamp: stamp ?? 'fresh', gap: 'too-large' };
  for (const hash of entry?.content?.chunks ?? []) {
    const chunk = await store.chunk(hash);
    if (chunk === undefined) return lost;
    draft.add(hash, chunk);
  }
  return entry ?? lost;
}

/** Whether there is a sign that the person or another program writes this file. */
function hasOtherWriter(path: string, before: Settings, holders: Holders): boolean {
  const folder = parent(path);
  const isMarked = (mark: string): boolean =>
    before.get(folder)?.names?.includes(mark) || lstat(child(folder, mark)) !== undefined;
  return (
    (before.get(path)?.strays?.length ?? 0) >= STRAYS_FOR_DOUBT ||
    EDITOR_MARKS.some((mark) => isMarked(mark.replace('NAME', () => baseName(path)))) ||
    holders.writerOf(path) !== undefined
  );
}

function fileOf(entry: ItemEntry): FileItem {
  return savedItem(entry) as FileItem;
}
