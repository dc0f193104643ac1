import { commandLine, quote } from '../../../../shared/shell/quote.ts';
import { baseName, child, parent } from '../../../system/disk/paths.ts';
import type { Door } from '../../../system/doors/door.ts';
import type { Ending } from '../../common/attempt.ts';
import type { FileMeta } from '../../common/file-meta.ts';
import type { Outcome, Restoring, StoredItem } from '../../driver.ts';
import { type FileChange, isFolder, sameContent } from '../disk/meta.ts';
import { inWritingOrder, UNLINKED } from '../restore/hard-links.ts';
import { heldOpen, stillWriting } from '../restore/obstacles.ts';
import { applyRespelled } from '../restore/respell.ts';
import { stagedPath } from '../restore/write.ts';
import { Depth, depthAt, type FilesScope } from '../scope/scope.ts';
import { asJudged, databasesAmong, remoteWriters } from './obstacles.ts';
import { at, local, Status, setting } from './operations.ts';
import type { Shell } from './shell.ts';
import { remoteSpellings } from './spelling.ts';
import { type Staged, stage } from './stage.ts';

type Write = FileChange & { to: StoredItem<FileMeta> };
type Source = Pick<Restoring<FileMeta, FilesScope>, 'scope' | 'saved'>;

/** A script to run in the folder that holds `key`, and a listener for a status that is no failure. */
interface Task {
  key: string;
  script: string;
  on?: Partial<Record<number, () => void>>;
}

const inodeOf = (item: { meta: FileMeta } | undefined): string | undefined => item?.meta.inode?.split(':')[1];

/**
 * Writes a batch of changes, which come in key order, over two connections. All content is first sent to temporary
 * names, so nothing is replaced or removed until it is known what the backup can supply.
 */
export async function applyRemote(changes: FileChange[], source: Source, door: Door, shell: Shell): Promise<Outcome[]> {
  try {
    const missing = changes.filter(({ key, from }) => !from && depthAt(source.scope, key) !== Depth.none);
    const keys = missing.map(({ key }) => key);
    const spellings = await remoteSpellings(shell, keys);
    const respell = async (key: string, now: string): Promise<void> => {
      const script = commandLine(['respell', local(now), local(`${stagedPath(key)}.respelled`), local(key)]);
      const [said, status] = await shell.fields(at(key, script));
      if (Number(status) !== Status.done) throw new Error(said);
    };
    return await applyRespelled(changes, { spellings, respell }, (rest) => applyBatch(rest, source, door, shell));
  } finally {
    await shell.close();
  }
}

async function applyBatch(changes: FileChange[], source: Source, door: Door, shell: Shell): Promise<Outcome[]> {
  const batch = new Batch(source, door, shell, await remoteWriters(shell));
  try {
    const inScope = changes.filter((change) => batch.admits(change));
    const folders = inScope.filter(({ from, to }) => isFolder(from) || isFolder(to));
    const writes = inScope.filter((change): change is Write => change.to !== undefined && !isFolder(change.to));
    const leaving = inScope.filter(({ from, to }) => !to || (isFolder(from) && !isFolder(to)));

    batch.spareOpenFiles(inScope);
    await batch.openFolders(inScope, folders);
    await batch.stage(writes.filter((change) => change.to.meta.type === 'file' && !keepsContent(change)));
    await batch.checkDatabases(inScope.filter((change) => !isFolder(change.from) && !keepsContent(change)));
    const overFiles = writes.filter(({ from }) => !isFolder(from));
    for (const round of inWritingOrder(overFiles, inodeOf)) await batch.write(round);
    await batch.remove(leaving.reverse());
    await batch.write(writes.filter(({ from }) => isFolder(from)));
    await batch.checkLinks(writes);
    await batch.closeFolders(folders);
  } finally {
    await batch.clearAway();
  }
  return changes.map(({ key }) => batch.outcomes.get(key) ?? { key, status: 'applied' });
}

function keepsContent({ from, to }: FileChange): boolean {
  return (
    from !== undefined && to !== undefined && sameContent(from, to) && (inodeOf(from) === inodeOf(to) || !to.content)
  );
}

class Batch {
  readonly outcomes = new Map<string, Outcome>();
  /** Folders that were missing on the way to a change, with what the backup knows of them. */
  readonly #made = new Map<string, FileMeta>();
  readonly #staged = new Map<string, Staged & { inPlace: boolean }>();
  readonly #lostDigests = new Set<string | undefined>();
  /** The first restored name of each file that had several. */
  readonly #twins = new Map<string, string>();
  readonly #writtenInodes = new Set<string>();
  #spareFolder: string | undefined;
  /** `uid:gid` beyond the door. */
  #identity: string | undefined;

  constructor(
    private readonly source: Source,
    private readonly door: Door,
    private readonly shell: Shell,
    private readonly writers: Awaited<ReturnType<typeof remoteWriters>>,
  ) {}

  /** Refuses to write outside the record's scope, whoever wrote the record. */
  admits({ key, to }: FileChange): boolean {
    if (depthAt(this.source.scope, key) !== Depth.none && (to?.key ?? key) === key) return true;
    this.outcomes.set(key, { key, status: 'failed', detail: 'it lies outside what the backup was made of' });
    return false;
  }

  /** A file that a program has open is left alone, unless it only appends and the file can be written in place. */
  spareOpenFiles(changes: FileChange[]): void {
    for (const change of changes.filter((one) => one.from && !keepsContent(one))) {
      const { key, to } = change;
      const writer = this.writers.of.get(key);
      if (writer === undefined || (writer.access === 'append' && to?.meta.type === 'file')) continue;
      const { status, message } = heldOpen(to ? 'conflict' : 'kept', writer.program);
      this.outcomes.set(key, { key, status, detail: message });
    }
  }

  async checkDatabases(changes: FileChange[]): Promise<void> {
    const databases = await databasesAmong(changes, this.source.saved);
    await this.#run(databases.map(({ changes: [first], script }) => ({ key: first?.key ?? '', script })));
    for (const { changes: parts } of databases) {
      const wrong = parts.map(({ key }) => this.outcomes.get(key)).find(Boolean);
      for (const { key } of wrong ? parts : []) this.outcomes.set(key, { ...(wrong as Outcome), key });
    }
  }

  /** Only names that are restored together can be linked. */
  async checkLinks(writes: Write[]): Promise<void> {
    const names = new Map<string | undefined, number>();
    for (const { to } of writes) names.set(inodeOf(to), (names.get(inodeOf(to)) ?? 0) + 1);
    const stayed = new Set(writes.filter(({ from, to }) => inodeOf(from) === inodeOf(to)).map(({ to }) => inodeOf(to)));
    const tasks = writes
      .filter(({ from, to }) => inodeOf(to) !== undefined && inodeOf(from) !== inodeOf(to) && to.content)
      .map(({ key, to }): Task => {
        const whole = stayed.has(inodeOf(to)) || (names.get(inodeOf(to)) ?? 0) >= (to.meta.links ?? 1);
        const test = whole ? commandLine(['test', local(key), '-ef', this.#twinOf(to) ?? key]) : 'false';
        return { key, script: `${test} || return ${Status.unlinked}` };
      });
    await this.#run(tasks);
  }

  async openFolders(changes: FileChange[], folders: FileChange[]): Promise<void> {
    const tasks = new Map<string, Task>();
    for (const { key, from } of folders) {
      const script = `{ is_folder ${quote(local(key))} || ${asJudged(key, isFolder(from) ? undefined : from)}; }`;
      tasks.set(key, { key, script: `${script} && ${commandLine(['open_folder', local(key)])}` });
    }
    for (const change of changes.filter(({ to }) => to)) {
      for (let key = parent(change.key); key !== '/' && !tasks.has(key); key = parent(key)) {
        const saved = await this.source.saved(key);
        const meta = isFolder(saved) ? saved?.meta : undefined;
        const script = commandLine(['ensure_folder', local(key), meta ? '-m700' : '']);
        tasks.set(key, { key, script, on: { [Status.made]: () => meta && this.#made.set(key, meta) } });
      }
    }
    await this.#run([...tasks.values()].sort((a, b) => (a.key < b.key ? -1 : 1)));
  }

  async stage(writes: Write[]): Promise<void> {
    if (writes.length === 0) return;
    [this.#identity] = await this.shell.fields(`printf '%s\\0' "$(id -u):$(id -g)"`);
    const readOnly = new Set<string>();
    await this.#run(
      writes.map(({ key, from }) => ({
        key,
        script: commandLine(['can_stage', local(stagedPath(key))]),
        // A file can be writable in a folder that is not.
        on: from?.meta.type === 'file' ? { [Status.readOnly]: () => readOnly.add(key) } : {},
      })),
    );
    if (readOnly.size > 0) {
      [this.#spareFolder] = await this.shell.fields(`made=$(mktemp -d) && cd -P "$made" && printf '%s\\0' "$PWD"`);
    }
    for (const { key, from, to } of writes.filter(({ key }) => !this.outcomes.has(key))) {
      const folder = (readOnly.has(key) && this.#spareFolder) || parent(key);
      // Write in place if hard links must change too, or a program is appending to the file.
      const inPlace =
        readOnly.has(key) ||
        (from !== undefined && this.writers.of.has(key)) ||
        (inodeOf(to) !== undefined && inodeOf(from) === inodeOf(to));
      const meta = inPlace ? { ...to.meta, mode: 0o600, xattrs: undefined } : to.meta;
      this.#staged.set(key, { path: child(folder, baseName(stagedPath(key))), meta, item: to, inPlace });
    }
    for (const [key, detail] of await stage([...this.#staged.values()], this.door)) {
      this.outcomes.set(key, { key, status: 'failed', detail });
    }
    this.#noteLosses(writes);
  }

  async write(writes: Write[]): Promise<void> {
    const wanted = writes.filter((change) => keepsContent(change) || !this.#sparesOnlyCopy(change));
    await this.#run(
      wanted.map((change) => ({ key: change.key, script: `${this.#guard(change)} && ${this.#writing(change)}` })),
    );
    this.#noteLosses(writes);
    for (const { key } of wanted.filter((change) => !keepsContent(change) && !this.outcomes.has(change.key))) {
      const former = this.writers.ofFormer.get(key);
      if (former)
        this.outcomes.set(key, { key, status: 'recreated', detail: stillWriting(former.program), final: true });
    }
  }

  async remove(changes: FileChange[]): Promise<void> {
    const tasks = changes
      .filter((change) => !this.#sparesOnlyCopy(change))
      .map((change): Task => {
        const { key, from, to } = change;
        const detail = 'the folder still holds other things';
        const spare = () => this.outcomes.set(key, { key, status: to ? 'conflict' : 'kept', detail });
        const removal = commandLine([...(isFolder(from) ? ['remove_folder'] : ['rm', '-f']), local(key)]);
        return { key, script: `${this.#guard(change)} && ${removal}`, on: { [Status.notEmpty]: spare } };
      });
    await this.#run(tasks);
  }

  /** Deepest first, because a folder's own mode may lock what is in it. */
  async closeFolders(folders: FileChange[]): Promise<void> {
    const tasks = [...this.#made].map(([key, meta]): Task => ({ key, script: setting(key, meta) }));
    const unlocked: string[] = [];
    for (const { key, from, to } of folders) {
      // The folder was unlocked, so its mode differs, and its time changes with its contents.
      const has = from && isFolder(from) ? { ...from.meta, mode: from.meta.mode | 0o700 } : undefined;
      if (to && isFolder(to))
        tasks.push({ key, script: setting(key, to.meta, has && { ...has, mtime: to.meta.mtime }) });
      else if (from && this.outcomes.has(key)) unlocked.push(at(key, setting(key, from.meta, has)));
    }
    await this.shell.fields(unlocked.reverse().join('\n'));
    await this.clearAway();
    await this.#run(tasks.sort((a, b) => (a.key < b.key ? 1 : -1)));
  }

  /** Removes leftover temporary files. If the connection is lost, the next undo removes them. */
  async clearAway(): Promise<void> {
    const lines = [...this.#staged.values()].map(({ path }) =>
      at(path, `! there ${commandLine([local(path)])} || ${commandLine(['rm', '-f', local(path)])}`),
    );
    if (this.#spareFolder) lines.push(`cd /; ${commandLine(['rmdir', this.#spareFolder])}`);
    this.#spareFolder = undefined;
    this.#staged.clear();
    if (lines.length > 0) await this.shell.fields(lines.join('\n')).catch(() => {});
  }

  /** A file that this undo has written through another of its names is no longer as it was judged. */
  #guard(change: FileChange): string {
    const inode = inodeOf(change.from);
    const written = inode !== undefined && this.#writtenInodes.has(inode);
    if (inode !== undefined && inode === inodeOf(change.to)) this.#writtenInodes.add(inode);
    return written || keepsContent(change) ? ':' : asJudged(change.key, change.from);
  }

  #writing(change: Write): string {
    const { key, from, to } = change;
    const twin = this.#twinOf(to);
    if (keepsContent(change)) return setting(key, to.meta, from?.meta);
    const [name, temporary] = [local(key), local(stagedPath(key))];
    const staged = this.#staged.get(key);
    if (staged?.inPlace) {
      const has = { uid: from?.meta.uid, gid: from?.meta.gid, xattrs: from?.meta.xattrs };
      const mode = from && from.meta.mode & 0o200 && !(from.meta.mode & 0o6000) ? from.meta.mode : undefined;
      return `${commandLine(['overwrite', staged.path, name])} && ${setting(key, to.meta, { ...has, mode })}`;
    }
    const rename = commandLine(['rename', temporary, name]);
    if (to.meta.type !== 'file') {
      const make =
        to.meta.type === 'link' ? ['ln', '-s', '--', to.meta.target ?? '', temporary] : ['mkfifo', temporary];
      const clear = commandLine(['rm', '-f', temporary]);
      return `${clear} && ${commandLine(make)} && { ${rename} || ! ${clear}; } && ${setting(key, to.meta)}`;
    }
    const link = twin === undefined ? '' : `${commandLine(['link_to', temporary, twin])} && `;
    return `${link}${rename}${this.#owning(key, to.meta)}`;
  }

  /** Only root's tar sets a file's owner. For anyone else, the file gets their own group, or its folder's. */
  #owning(key: string, meta: FileMeta): string {
    if (this.#identity?.startsWith('0:')) return '';
    const isOwn = this.#identity === `${meta.uid}:${meta.gid}` ? `[ -G ${quote(local(key))} ] || ` : '';
    return ` && { ${isOwn}{ ${setting(key, meta, { ...meta, uid: undefined })}; }; }`;
  }

  #twinOf({ key, meta, content }: StoredItem<FileMeta>): string | undefined {
    if (meta.inode === undefined || this.outcomes.has(key)) return undefined;
    const identity = `${meta.inode} ${content?.digest}`;
    const twin = this.#twins.get(identity);
    if (twin === undefined) this.#twins.set(identity, key);
    return twin;
  }

  #noteLosses(writes: Write[]): void {
    for (const { key, to } of writes) {
      const { status = 'recreated' } = this.outcomes.get(key) ?? {};
      if (status !== 'recreated' && to.content?.size) this.#lostDigests.add(to.content.digest);
    }
  }

  #sparesOnlyCopy({ key, from }: FileChange): boolean {
    if (this.outcomes.has(key) || !from?.content || !this.#lostDigests.has(from.content.digest)) return false;
    this.outcomes.set(key, { key, status: 'kept', detail: 'it has the content of a file that could not be restored' });
    return true;
  }

  /** Runs the tasks in one round trip. Skips keys that have already failed. */
  async #run(all: Task[]): Promise<void> {
    const tasks = all.filter(({ key }) => !this.outcomes.has(key));
    if (tasks.length === 0) return;
    const fields = await this.shell.fields(tasks.map(({ key, script }) => at(key, script)).join('\n'));
    for (const [index, { key, on }] of tasks.entries()) {
      const [said, status] = [fields[2 * index]?.trim(), Number(fields[2 * index + 1])];
      if (on?.[status]) on[status]();
      else if (status !== Status.done) this.outcomes.set(key, { key, ...endingOf(status, said) });
    }
  }
}

function endingOf(status: number, said = ''): Ending {
  if (status === Status.inTheWay) return { status: 'conflict', detail: said };
  if (status === Status.unlinked) return { status: 'recreated', detail: UNLINKED, final: true };
  if (status === Status.readOnly) return { status: 'failed', detail: 'its folder cannot be written to' };
  if (status !== Status.short) return { status: 'failed', detail: said || `it ended with status ${status}` };
  return { status: 'recreated', detail: `you may not restore ${said.split('\n').join(' or ')}` };
}
