import type { Hash } from '../../../shared/format/cipher.ts';
import { Damaged } from '../../../shared/format/primitives.ts';
import type {
  AfterHeader,
  ChangeEntry,
  Entry,
  Extent,
  Header,
  ItemEntry,
  Manifest,
  SavedStep,
} from '../../../shared/format/record.ts';
import { isUnread } from '../../../shared/format/record.ts';
import { readTree } from '../../../shared/format/tree.ts';
import type { AfterFields, BackupFields } from '../../../shared/protocol/backups/backup.ts';
import type { GapCode } from '../../../shared/protocol/planning/gap.ts';
import type { StoredItem } from '../../kinds/driver.ts';
import { readManifest } from '../../vault/chunks.ts';
import type { PackReader } from '../../vault/packs/packs.ts';
import { ReadAhead } from '../../vault/packs/read-ahead.ts';
import type { Vault } from '../../vault/vault.ts';
import { folderId } from '../capture/folder-id.ts';
import { savedItem } from '../capture/source.ts';
import { heldBytes } from './held.ts';
import { isOnThisDisk, Move, type Place } from './move.ts';

/** Chunks that are fetched and decompressed while an earlier one is written. */
const READ_AHEAD = 3;

/** A backup's clear fields, whether it is on the service or still in the spool. */
export type BackupRecord = BackupFields & { member?: string; committedAt?: string; after?: AfterFields };

/** One backup, opened. Its chunks are fetched as they are needed, and checked against their hashes. */
export class StoredBackup {
  #manifest: Promise<Manifest> | undefined;
  #learning: Promise<void> | undefined;
  #ahead: ReadAhead | undefined;
  /** For an undo's own backup: all the backups that it undid. */
  undoes: string[] | undefined;

  constructor(
    readonly record: BackupRecord,
    readonly header: Header,
    readonly after: AfterHeader | undefined,
    private readonly vault: Vault,
    readonly packs: PackReader,
    /** Set if the project's folder has moved. All paths that the backup gives are then the present ones. */
    readonly move?: Move,
    /** The backup's folder is gone or was not found, and an unrelated one is at its path. */
    readonly isDisplaced = false,
  ) {
    this.undoes = header.undoes;
  }

  get id(): string {
    return this.record.id;
  }

  /** This backup as it reads with its project's folder at this place. */
  at({ path, displaced }: Place): StoredBackup {
    const { record, header, after, vault, packs } = this;
    if (path === header.workspace && !displaced) return this;
    const move = path === header.workspace ? undefined : new Move(header.workspace, path);
    const moved = after && {
      ...after,
      sample: after.sample.map((key) => move?.of(key) ?? key),
      lost: after.lost?.map((loss) => ({ ...loss, label: move?.of(loss.label) ?? loss.label })),
    };
    const there = new StoredBackup(record, { ...header, workspace: path }, moved, vault, packs, move, displaced);
    return Object.assign(there, { undoes: this.undoes });
  }

  /** Whether this installation made the backup. */
  get isOwn(): boolean {
    return this.record.vault === this.vault.id;
  }

  /** Whether the backup was made on this disk: by this installation, or by an earlier one in the very same folder. */
  get isOfThisDisk(): boolean {
    const { folder, workspace } = this.header;
    return (this.isOwn && !this.isDisplaced) || (folder !== undefined && folder === folderId(workspace));
  }

  /** Whether its call is known to have run, and the state was read when it ended or went to the background. */
  get isReported(): boolean {
    return this.after !== undefined && !this.after.unreported;
  }

  /** Whether the after record lists all the keys that its call changed, and none of them passes this test. */
  surelyLeftAlone(test: (key: string) => boolean): boolean {
    const { after } = this;
    if (after === undefined || after.ongoing || after.steps.includes(null)) return false;
    const changed = after.steps.reduce((sum, step) => sum + (step?.changed ?? 0), 0);
    return after.sample.length === changed && !after.sample.some(test);
  }

  readonly read = async (hash: Hash): Promise<Uint8Array> => {
    const chunk =
      this.vault.spool.read(hash) ??
      (await this.#ahead?.take(hash)) ??
      (await this.readUploaded(hash)) ??
      (await this.#lookAgain(hash));
    if (chunk === undefined) throw new Damaged(`a part of backup ${this.id} is damaged or missing`);
    return chunk;
  };

  /** Runs `work` with read-ahead for the content of these entries, which it reads in about this order. */
  async expecting(entries: (ItemEntry | undefined)[], work: () => Promise<void>): Promise<void> {
    const isUploaded = (extent: Extent): boolean =>
      !heldBytes(extent) && !extent.chunks.every((hash) => this.vault.spool.has(hash));
    const ahead = new ReadAhead(this.packs, entries.flatMap((entry) => entry?.content ?? []).filter(isUploaded));
    this.#ahead = ahead;
    try {
      await work();
    } finally {
      this.#ahead = undefined;
      ahead.stop();
    }
  }

  /** Reads a chunk from the packs in the cache, then from this backup's own, then from any later copy in the vault. */
  async readUploaded(hash: Hash, options?: { anew: boolean }): Promise<Uint8Array | undefined> {
    const read = (): Promise<Uint8Array | undefined> => this.packs.read(hash, options);
    const known = await read();
    if (known) return known;
    if (this.record.committedAt) {
      this.#learning ??= this.vault.client.backups
        .get(this.id)
        .then(({ packs }) => this.packs.learn(packs, { again: true }));
      await this.#learning;
    }
    return (await read()) ?? this.packs.learnAll({ again: !this.isOwn }).then(read);
  }

  manifest(): Promise<Manifest> {
    this.#manifest ??= readManifest(this.header.manifest, this.read).then(
      (stored) => this.move?.manifest(stored) ?? stored,
    );
    return this.#manifest;
  }

  entries(tree: Hash, from?: string): AsyncIterable<Entry> {
    return this.#tree(tree, from, ({ capture }) => capture?.items === tree);
  }

  /** What a step's call changed, or `undefined` if nobody read the state after it. */
  changes(step: number, from?: string): AsyncIterable<ChangeEntry> | ChangeEntry[] | undefined {
    const after = this.after?.steps[step];
    if (!after) return undefined;
    return after.changes ? this.#tree<ChangeEntry>(after.changes, from, (_, at) => at === step) : [];
  }

  async entry(tree: Hash, key: string): Promise<ItemEntry | undefined> {
    for await (const entry of this.entries(tree, key)) return entry.key === key && !isUnread(entry) ? entry : undefined;
    return undefined;
  }

  async gapAt(tree: Hash, key: string): Promise<GapCode | undefined> {
    for await (const entry of this.entries(tree, key))
      return entry.key === key && isUnread(entry) ? entry.gap : undefined;
    return undefined;
  }

  /** The call destroyed something that the backup does not hold: a loss, or a folder that a tool can make again. */
  get destroyedUnsaved(): boolean {
    const saved = this.after?.steps.reduce((sum, step) => sum + (step?.changed ?? 0), 0) ?? 0;
    return saved < (this.record.after?.changed ?? 0);
  }

  async *items(tree: Hash | undefined, prefix?: string): AsyncIterable<StoredItem<never>> {
    for await (const entry of tree ? this.entries(tree, prefix) : []) {
      if (!entry.key.startsWith(prefix ?? '')) return;
      if (!isUnread(entry)) yield this.item(entry);
    }
  }

  /** Typed `never` because only the driver that wrote `meta` knows what it is. */
  item(entry: ItemEntry): StoredItem<never> {
    const { key, meta, content } = savedItem(entry);
    const open = (): AsyncIterable<Uint8Array> => this.#stream(entry.content as Extent);
    return { key, meta: meta as never, content: content && { ...content, open } };
  }

  #tree<One extends Entry | ChangeEntry>(
    root: Hash,
    from: string | undefined,
    isItsStep: (saved: SavedStep, at: number) => boolean,
  ): AsyncIterable<One> {
    const read = (start?: string): AsyncIterable<One> => readTree<One>(root, this.read, start);
    const { move } = this;
    if (move === undefined) return read(from);
    const manifest = this.manifest();
    return (async function* (): AsyncIterable<One> {
      const saved = (await manifest).steps.find(isItsStep);
      yield* saved && isOnThisDisk(saved.step) ? move.tree(read, from) : read(from);
    })();
  }

  async *#stream(extent: Extent): AsyncIterable<Uint8Array> {
    const held = heldBytes(extent);
    if (held) return yield held;
    const coming: Promise<Uint8Array>[] = [];
    for (const hash of extent.chunks) {
      const chunk = this.read(hash);
      chunk.catch(() => {}); // Awaited in its turn, unless the reader leaves early.
      if (coming.push(chunk) > READ_AHEAD) yield await (coming.shift() as Promise<Uint8Array>);
    }
    for (const chunk of coming) yield await chunk;
  }

  /** The chunk may have just moved from the spool to a pack, or into the spool from another process. */
  async #lookAgain(hash: Hash): Promise<Uint8Array | undefined> {
    this.vault.refresh();
    return this.vault.spool.read(hash) ?? this.packs.read(hash);
  }
}
