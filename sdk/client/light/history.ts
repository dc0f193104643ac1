import { decodeDocument } from '../../../shared/format/json.ts';
import { type OutputScope, plannedStep } from '../../../shared/format/listed-backup.ts';
import { listingOf } from '../../../shared/format/listing.ts';
import { Damaged } from '../../../shared/format/primitives.ts';
import type {
  AfterHeader,
  ChangeEntry,
  Entry,
  Extent,
  Header,
  ItemEntry,
  Manifest,
} from '../../../shared/format/record.ts';
import { type ReadChunk, readTree } from '../../../shared/format/tree.ts';
import { collected } from '../../../shared/lists.ts';
import type { Backup } from '../../../shared/protocol/backups/backup.ts';
import type { Listed, Saved } from './capture.ts';
import { bytesOf } from './machine.ts';
import type { Runnable } from './planning.ts';
import type { Store } from './store.ts';

/** Reads back the backups that the light SDK made in one vault. */

export interface Opened {
  record: Backup;
  header: Header;
  after?: AfterHeader;
  id: string;
}

export interface LoadedStep extends Listed {
  scope?: OutputScope;
  /** Absent if the state was not listed after the call. */
  changes?: ChangeEntry[];
  output?: Extent;
}

export interface Loaded extends Saved {
  call: Manifest['call'];
  steps: LoadedStep[];
  read: ReadChunk;
}

export async function open(store: Store, record: Backup): Promise<Opened> {
  const { id, vault, sealed } = record;
  // The full client's records are compressed in a way that the web platform cannot read.
  const header = vault === store.vault.id ? await store.open<Header>('backup', id, sealed).catch(() => {}) : undefined;
  if (!header?.listed)
    throw new Damaged(`Backup ${id} is not one that this guard's key made. Use: unregret undo ${id}`);
  const after = record.after && (await store.open<AfterHeader>('after', id, record.after.sealed));
  return { id, record, header, after };
}

/** Newest first. Passes over the backups that only the full client reads. */
export async function* backupsIn(
  store: Store,
  filter: { session?: string; since?: string },
): AsyncGenerator<Opened, void> {
  const query = new URLSearchParams(Object.entries(filter).filter(([, value]) => value));
  for (;;) {
    const { items, cursor } = await store.service.call(`GET /backups?${query}`);
    for (const record of items) {
      const backup = await open(store, record).catch(() => undefined);
      if (backup) yield backup;
    }
    if (cursor === undefined) return;
    query.set('cursor', cursor);
  }
}

export async function* streamed({ chunks }: Extent, read: ReadChunk): AsyncGenerator<Uint8Array, void> {
  for (const hash of chunks) yield await read(hash);
}

export async function load(store: Store, { record, header, after }: Opened): Promise<Loaded> {
  const read = store.reader((await store.service.call(`GET /backups/${record.id}`)).packs);
  const tree = <One extends { key: string }>(root?: string): Promise<One[]> | One[] =>
    root ? collected(readTree<One>(root, read)) : [];
  const manifest = decodeDocument<Manifest>(await bytesOf(streamed(header.manifest, read)), `backup ${record.id}`);
  const steps: LoadedStep[] = [];
  for (const [at, { step, capture }] of manifest.steps.entries()) {
    const [scope, ended] = [capture?.scope as OutputScope | undefined, after?.steps[at]];
    steps.push({
      step: plannedStep(step) as Runnable,
      scope,
      listing: scope && { ...listingOf(await tree<Entry>(capture?.items)), pins: scope.pins },
      changes: ended ? await tree<ChangeEntry>(ended.changes) : undefined,
      output: (await tree<ItemEntry>(capture?.payload))[0]?.content,
    });
  }
  return { record, call: manifest.call, cwd: manifest.call.cwd, steps, gaps: manifest.gaps, read };
}
