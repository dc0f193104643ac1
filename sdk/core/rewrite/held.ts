import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { FORMAT_VERSION } from '../../../shared/format/primitives.ts';
import { withCommands } from '../../../shared/kinds/registry.ts';
import type { ToolCall } from '../../../shared/protocol/planning/call.ts';
import type { FileMeta } from '../../kinds/common/file-meta.ts';
import type { Item, Unread } from '../../kinds/driver.ts';
import { type FilesScope, files, walk } from '../../kinds/files/index.ts';
import { mounts } from '../../system/disk/mounts.ts';
import { isWithin, native, parent, physical } from '../../system/disk/paths.ts';
import { withLock } from '../../system/lock.ts';
import { listFolder, makePrivateFolder, readDisposable, syncFolder, writeWhole } from '../../system/own-files.ts';
import { ProjectSettings, Settings } from '../../system/settings/settings.ts';
import type { Account } from '../account/account.ts';
import { recordAfter } from '../capture/after.ts';
import { Capturing } from '../capture/backup.ts';
import { Calls, keyOf } from '../capture/calls.ts';
import { folderId } from '../capture/folder-id.ts';
import { type Moment, nextMoment } from '../capture/moment.ts';
import type { Context } from '../context.ts';
import { Session } from '../session.ts';
import { titleOf } from '../title.ts';
import type { Workspace } from '../workspace.ts';

/**
 * Tier 1. What an `rm` would remove is renamed into `held/ID/tree` in the spool, under its own path, which takes no time
 * whatever its size. It becomes an ordinary backup later, and only then is it deleted.
 */

interface Journal {
  version: number;
  moment: Moment;
  call: ToolCall;
  title: string;
  workspace: Workspace;
  /** The workspace's `folderId`, since it may have moved by the time the backup is made. */
  folderId?: string;
  scope: FilesScope;
}

const JOURNAL = 'journal.json';
const SPENT = '.spent';

/** Moves a scope's roots into the spool, all or none. Returns the id of the backup that they will be. */
export async function hold(context: Context, call: ToolCall, scope: FilesScope): Promise<string | undefined> {
  // Don't move a tree that holds a mount: deleting it from the spool later would empty the mount's source.
  if (mounts().some((mount) => scope.roots.some((root) => isWithin(mount.path, root.path)))) return undefined;
  const session = new Session(context, call.session);
  const moment = nextMoment(context.account.folder, session.turn);
  const folder = path.join(context.account.vault.spool.heldFolder, moment.id);
  const title = titleOf(call, context.env);
  const { workspace } = context;
  const journal: Journal = {
    version: FORMAT_VERSION,
    moment,
    call,
    title,
    workspace,
    folderId: folderId(workspace.root),
    scope,
  };
  makePrivateFolder(folder);
  return withLock(path.join(folder, 'lock'), async () => {
    const inTree = (root: string): string => `${folder}/tree${root}`;
    const moved: string[] = [];
    try {
      writeWhole(path.join(folder, JOURNAL), JSON.stringify(journal));
      const parents = new Set(scope.roots.map((root) => inTree(parent(root.path))));
      for (const above of parents) makePrivateFolder(above);
      for (const { path: root } of scope.roots) {
        fs.renameSync(native(root), native(inTree(root)));
        moved.push(root);
      }
      for (const above of parents) syncFolder(above);
      session.noteBackup(moment.id);
      return moment.id;
    } catch {
      for (const root of moved) fs.renameSync(native(inTree(root)), native(root));
      fs.rmSync(folder, { recursive: true });
      return undefined;
    }
  });
}

/** Turns all held trees into backups in the spool. Runs before any upload, and before backups are listed. */
export async function settleHeld(account: Account): Promise<void> {
  for (const name of listFolder(account.vault.spool.heldFolder)) {
    const folder = path.join(account.vault.spool.heldFolder, name);
    if (name.endsWith(SPENT)) await discard(folder);
    if (!fs.existsSync(path.join(folder, JOURNAL))) continue;
    await withLock(path.join(account.folder, 'held.lock'), async () => {
      if (fs.existsSync(folder)) await withLock(path.join(folder, 'lock'), () => settle(account, folder));
    });
  }
}

async function settle(account: Account, folder: string): Promise<void> {
  const journal = readDisposable<Journal>(path.join(folder, JOURNAL));
  if (journal === undefined) return;
  const { moment, call, title, workspace, scope } = journal;
  const tree = `${physical(folder)}/tree`;
  // After a crash, some roots may never have been moved.
  const roots = scope.roots.filter((root) => fs.lstatSync(native(tree + root.path), { throwIfNoEntry: false }));
  const inTree = {
    ...scope,
    roots: roots.map((root) => ({ ...root, path: tree + root.path })),
    home: tree + scope.home,
    ownFolder: '',
    heldIn: tree,
  };
  const contextWith = (read: typeof files.read): Context => ({
    ...{ env: {}, cwd: '/', account, workspace, drivers: [{ ...files, read }] },
    settings: { ...Settings.parse({}), spoolMegabytes: Number.POSITIVE_INFINITY },
    projectSettings: ProjectSettings.parse({}),
  });

  const before = contextWith(async function* (_, door) {
    for (const found of walk(inTree, door)) yield underOwnPath(found, tree);
  });
  const step = withCommands({
    kind: 'files',
    target: { paths: roots },
    tier: 1,
    reason: 'rm moved these into the backup',
  });
  const backup = new Capturing(before, call, { moment });
  try {
    await backup.capture([{ step, scope: { ...scope, roots } }], Number.POSITIVE_INFINITY);
    const gap = backup.gaps.find(({ blocking, code }) => blocking && code !== 'unstable');
    if (gap) throw new Error(`What \`${title}\` removed is safe in ${tree}, but is not a backup yet: ${gap.message}`);
    await backup.record({ title, folder: journal.folderId });
  } finally {
    backup.discard();
  }
  // Record the paths as empty. The call removed them, so anything there now is later work.
  const open = new Calls(account.vault).take(keyOf(call));
  if (open)
    await recordAfter(
      contextWith(async function* () {}),
      open,
      { alone: true },
    );
  fs.renameSync(folder, folder + SPENT);
  await discard(folder + SPENT);
}

function underOwnPath(found: Item<FileMeta> | Unread, tree: string): Item<FileMeta> | Unread {
  // Edit the gap in place: two ranges of keys may share one gap, and must keep sharing it.
  if ('gap' in found) found.gap.message = found.gap.message.replaceAll(tree, '');
  else if (found.meta.rebuild) found.meta.rebuild = found.meta.rebuild.replaceAll(tree, '');
  return { ...found, key: found.key.slice(tree.length) };
}

/** Deletes a held folder. Retries after chmod: a rebuildable folder in it was not checked, and may be read-only. */
async function discard(folder: string): Promise<void> {
  const remove = (): Promise<void> => fs.promises.rm(folder, { recursive: true, force: true });
  await remove()
    .catch(() => {
      spawnSync('chmod', ['-R', 'u+rwX', folder]);
      return remove();
    })
    .catch(() => {});
}
