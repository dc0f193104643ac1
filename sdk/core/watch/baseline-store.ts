import fs, { type BigIntStats } from 'node:fs';
import path from 'node:path';
import type { Hash } from '../../../shared/format/cipher.ts';
import { type ItemEntry, isUnread } from '../../../shared/format/record.ts';
import { backupTime } from '../../../shared/protocol/ids.ts';
import { Omissions } from '../../kinds/common/omissions.ts';
import { type FilesScope, files, isHarnessState, isSettled, stampOf } from '../../kinds/files/index.ts';
import { paced } from '../../system/deadline.ts';
import { isWithin, physical } from '../../system/disk/paths.ts';
import { quickStat } from '../../system/disk/syscalls.ts';
import { openDoor } from '../../system/doors/open.ts';
import { Memo } from '../../system/memo.ts';
import {
  ifPresent,
  listFolder,
  makePrivateFolder,
  readDisposable,
  TEMPORARY,
  writeWhole,
} from '../../system/own-files.ts';
import { MEGABYTE } from '../../system/settings/settings.ts';
import type { Account } from '../account/account.ts';
import type { Recorded } from '../capture/backup.ts';
import { Source } from '../capture/source.ts';
import { type Context, limitsFor } from '../context.ts';
import { type Listed, listSettings, lstat } from './baseline-paths.ts';

const LARGEST_FILE_BYTES = MEGABYTE;
const MOST_BYTES = 16 * MEGABYTE;
/** How long a change that was made between calls counts as a sign that someone else writes the file. */
const STRAY_MILLISECONDS = 3_600_000;
const [LATEST, CHUNKS] = ['latest', 'chunks'];
const MOST_STRAYS = 8;
const FORGOTTEN_MILLISECONDS = 86_400_000;

/** One path of the baseline. */
export interface Setting extends Pick<Listed, 'names'> {
  /** Absent if the path had changed too recently for its times to vouch for it. */
  stamp?: string;
  /** The change time, in milliseconds. */
  ctime: number;
  /** Absent if the file is too large, or cannot be read. */
  entry?: ItemEntry;
  /** When the content was found to have changed between calls. */
  strays?: number[];
}

export type Settings = Map<string, Setting>;

interface Index {
  /** The places and patterns under which it was made. */
  terms: string;
  settings: [string, Setting][];
  /** The names of the chunks' files. */
  chunks: string[];
}

type Parsed = Omit<Index, 'settings'> & { settings: Settings };

const parsed = new Memo<Parsed>(4);

/**
 * A copy of the home folder's settings, which is never uploaded: an index, and each chunk as a sealed file. A running
 * call keeps its own hard link to the index as it was, and a chunk lives while any index names it.
 */
export class BaselineStore {
  readonly #folder: string;
  readonly #chunks: string;

  private constructor(
    private readonly context: Context,
    /** Has no roots. Unlike a precaution's scope, it leaves no credentials out. */
    private readonly scope: FilesScope,
    private readonly harnessFolders: string[] | undefined,
    private readonly signal: AbortSignal,
  ) {
    this.#folder = folderOf(context.account);
    this.#chunks = path.join(this.#folder, CHUNKS);
  }

  static async open(context: Context, signal: AbortSignal): Promise<BaselineStore> {
    const door = openDoor({ hops: [], env: context.env, cwd: context.cwd, signal });
    const limits = { ...limitsFor(context, {}), maxItemBytes: LARGEST_FILE_BYTES };
    const { harnessFolders, ...scope } = await files.resolve({ paths: [] }, door, limits);
    return new BaselineStore(context, scope, harnessFolders, signal);
  }

  /** The files driver's view of exactly these paths. */
  source(paths: string[]): Source {
    const { env, cwd, account } = this.context;
    const scope: FilesScope = { ...this.scope, roots: paths.map((path) => ({ path })) };
    return new Source(files, scope, openDoor({ hops: [], env, cwd, signal: this.signal }), account.vault.stamps);
  }

  /** Brings the copy up to date before a call, and keeps it as it is for that call, with its record if it has no watch. */
  async pin(backup: string, recorded: Recorded | undefined): Promise<void> {
    await this.update({ betweenCalls: true });
    fs.linkSync(this.#index(LATEST), this.#index(backup));
    if (recorded) writeWhole(path.join(this.#folder, `${backup}.record`), JSON.stringify(recorded), { durable: false });
  }

  pinned(backup: string): Settings | undefined {
    return readIndex(this.#index(backup))?.settings;
  }

  /** `undefined` if the chunk is gone or damaged. */
  async chunk(hash: Hash): Promise<Uint8Array | undefined> {
    const { cipher } = this.context.account.vault.keys;
    const box = ifPresent(() => fs.readFileSync(path.join(this.#chunks, cipher.chunkId(hash))));
    return box && cipher.openChunk(hash, box).catch(() => undefined);
  }

  /** Reads what has changed. If nothing has, that takes one `stat` of each path. */
  async update({ betweenCalls }: { betweenCalls: boolean }): Promise<Settings> {
    const { cipher } = this.context.account.vault.keys;
    const terms = JSON.stringify([this.scope, this.harnessFolders, this.#config]);
    const index = readIndex(this.#index(LATEST));
    const stored = new Set(listFolder(this.#chunks));
    const known: Settings = index?.chunks.every((name) => stored.has(name)) ? index.settings : new Map();
    if (index?.terms === terms && known.size > 0 && [...known].every(([key, one]) => isAsStamped(key, one)))
      return known;

    const contents = new Map<Hash, Uint8Array>();
    const settings = await this.#read(known, contents, betweenCalls);
    const hashes = [...settings.values()].flatMap(({ entry }) => entry?.content?.chunks ?? []);
    const next: Index = { terms, settings: [...settings], chunks: hashes.map((hash) => cipher.chunkId(hash)) };
    const boxes = await Promise.all(
      Array.from(contents, async ([hash, chunk]) => [hash, await cipher.sealChunk(hash, chunk)] as const),
    );
    // The index comes first, so that another process's sweep spares its chunks.
    makePrivateFolder(this.#chunks);
    writeWhole(this.#index(LATEST), JSON.stringify(next), { durable: false });
    for (const [hash, box] of boxes) writeWhole(path.join(this.#chunks, cipher.chunkId(hash)), box, { durable: false });
    sweep(this.#folder);
    return settings;
  }

  get #config(): string {
    const moved = this.context.env.XDG_CONFIG_HOME;
    return physical(moved?.startsWith('/') ? moved : path.join(this.scope.home, '.config'));
  }

  async #read(known: Settings, contents: Map<Hash, Uint8Array>, betweenCalls: boolean): Promise<Settings> {
    const { scope, harnessFolders } = this;
    const [omissions, withHarnesses] = [new Omissions(scope), { ...scope, harnessFolders }];
    const skips = (key: string): boolean =>
      isWithin(key, scope.ownFolder) || isHarnessState(withHarnesses, key) || omissions.excluded(key) !== undefined;
    const settings: Settings = new Map();
    const stale: string[] = [];
    let room = MOST_BYTES;
    for await (const [key, { stats, names }] of paced(
      listSettings({ home: scope.home, config: this.#config, skips }),
      this.signal,
    )) {
      const last = known.get(key);
      const stamp = isSettled(stats) ? stampOf(stats) : undefined;
      const fits = sizeOf(stats) <= Math.min(room, LARGEST_FILE_BYTES);
      if (fits) room -= sizeOf(stats);
      const entry = fits && stamp && stamp === last?.stamp ? last.entry : undefined;
      if (fits && !entry) stale.push(key);
      const strays = last?.strays?.filter((time) => time > Date.now() - STRAY_MILLISECONDS);
      settings.set(key, { stamp, ctime: Number(stats.ctimeMs), names, entry, strays });
    }

    const source = this.source(stale);
    const add = (hash: Hash, chunk: Uint8Array): void => void contents.set(hash, Buffer.from(chunk));
    for await (const item of source.items()) {
      const setting = settings.get(item.key);
      const { entry } = await source.entry(item, { add, holds: () => false, expect() {} });
      if (!setting || isUnread(entry)) continue;
      setting.entry = entry;
      const last = known.get(item.key)?.entry?.content;
      if (betweenCalls && last && String(last.chunks) !== String(entry.content?.chunks))
        setting.strays = [...(setting.strays ?? []), Date.now()].slice(-MOST_STRAYS);
    }
    return settings;
  }

  #index(name: string): string {
    return path.join(this.#folder, `${name}.json`);
  }
}

/** An index is never changed in place, so it is parsed once. Its links share the result. */
function readIndex(file: string): Parsed | undefined {
  const stats = lstat(file);
  if (stats === undefined) return undefined;
  const identity = `${stats.dev}:${stats.ino}:${stats.size}:${stats.mtimeNs}:${path.dirname(file)}`;
  const index = parsed.get(identity) ? undefined : readDisposable<Index>(file);
  if (index) parsed.set(identity, { ...index, settings: new Map(index.settings) });
  return parsed.get(identity);
}

export function pinnedRecord(account: Account, backup: string): Recorded | undefined {
  return readDisposable<Recorded>(path.join(folderOf(account), `${backup}.record`));
}

export function unpinBaseline(account: Account, backup: string): void {
  const pin = path.join(folderOf(account), backup);
  const isOutdated = fs.statSync(`${pin}.json`, { throwIfNoEntry: false })?.nlink === 1;
  for (const file of [`${pin}.json`, `${pin}.record`]) fs.rmSync(file, { force: true });
  if (isOutdated) sweep(folderOf(account));
}

function folderOf({ folder }: Account): string {
  return path.join(folder, 'baseline');
}

/** Removes the chunks that no index names, and what was kept for calls that never ended. */
function sweep(folder: string): void {
  const unused = new Set(listFolder(path.join(folder, CHUNKS)).filter((name) => !name.endsWith(TEMPORARY)));
  for (const name of listFolder(folder)) {
    const [, backup = LATEST, type] = /^(\w+)\.(json|record)$/.exec(name) ?? [];
    const file = path.join(folder, name);
    if (backup !== LATEST && backupTime(backup) < Date.now() - FORGOTTEN_MILLISECONDS) fs.rmSync(file, { force: true });
    if (type === 'json') for (const chunk of readIndex(file)?.chunks ?? []) unused.delete(chunk);
  }
  for (const name of unused) fs.rmSync(path.join(folder, CHUNKS, name), { force: true });
}

function isAsStamped(key: string, { stamp }: Setting): boolean {
  const stats = quickStat(key) ?? lstat(key);
  return stats !== undefined && stampOf(stats) === stamp;
}

function sizeOf(stats: BigIntStats): number {
  return stats.isFile() ? Number(stats.size) : 0;
}
