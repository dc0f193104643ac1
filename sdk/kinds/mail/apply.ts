import type { ImapFlow } from 'imapflow';
import { type Group, grouped } from '../../../shared/lists.ts';
import type { Ending } from '../common/attempt.ts';
import { bytesOf } from '../common/items.ts';
import type { Change, Outcome, SavedItem, StoredItem } from '../driver.ts';
import { type FolderMeta, type MailMeta, type MessageMeta, parseKey } from './keys.ts';
import { search, uidSets } from './messages.ts';
import { reasonOf } from './session.ts';

interface Located<Meta> extends Change<Meta> {
  path: string;
  id: string | undefined;
}
type MessageChange = Located<MessageMeta>;

/** Restores everything before removing anything. `from` was just read, so its UID is still valid. */
export async function* applyMail(imap: ImapFlow, changes: Change<MailMeta>[]): AsyncIterable<Outcome> {
  const folders: Located<FolderMeta>[] = [];
  const messages: MessageChange[] = [];
  for (const change of changes) {
    const located = { ...change, ...parseKey(change.key) };
    if (located.id === undefined) folders.push(located as Located<FolderMeta>);
    else messages.push(located as MessageChange);
  }
  const writer = new Writer(imap);
  for (const folder of folders.filter(({ to }) => to)) await writer.attempt([folder], () => writer.putFolder(folder));

  const inPlace = ({ from, to }: MessageChange): boolean =>
    from !== undefined && to !== undefined && likeness(from) === likeness(to);
  const arriving = messages.filter((change) => change.to && !inPlace(change));
  const leaving = messages.filter((change) => change.from && !inPlace(change));
  const moved = imap.capabilities.has('MOVE') ? await writer.moveBack(leaving, arriving) : new Set();
  for (const change of arriving.filter((one) => !moved.has(one)).sort((a, b) => uidOf(a.to) - uidOf(b.to))) {
    await writer.attempt([change], () => writer.append(change));
  }
  for (const group of alike(messages.filter(inPlace), ({ path, to }) => [path, to?.meta.flags])) {
    await writer.attempt(group, () => writer.setFlags(group));
  }

  const missing = new Set(
    arriving.filter(({ key }) => writer.outcomes.get(key)?.status !== 'applied').map(({ id }) => id),
  );
  const spare = leaving.filter((change) => !moved.has(change));
  const onlyCopies = spare.filter(({ id, to }) => missing.has(id) && !to);
  writer.report(onlyCopies, { status: 'kept', detail: 'it could not be put back where it was' });
  const removable = spare.filter(({ id }) => !missing.has(id));
  for (const group of alike(removable, ({ path }) => path)) {
    await writer.attempt(group, () => writer.remove(group));
  }
  for (const folder of folders.filter(({ to }) => !to).sort((a, b) => b.path.length - a.path.length)) {
    await writer.attempt([folder], () => writer.removeFolder(folder));
  }
  yield* writer.outcomes.values();
}

class Writer {
  readonly outcomes = new Map<string, Outcome>();

  constructor(private readonly imap: ImapFlow) {}

  report(changes: { key: string }[], ending: Ending): void {
    for (const { key } of changes) this.outcomes.set(key, { key, ...ending });
  }

  async attempt(changes: { key: string }[], work: () => Promise<Ending | undefined>): Promise<void> {
    const ending = await work().catch((error): Ending => ({ status: 'failed', detail: reasonOf(error) }));
    this.report(changes, ending ?? { status: 'applied' });
  }

  async putFolder({ path, from, to }: Located<FolderMeta>): Promise<undefined> {
    if (!from) await this.imap.mailboxCreate(path);
    await (to?.meta.subscribed ? this.imap.mailboxSubscribe(path) : this.imap.mailboxUnsubscribe(path));
  }

  async removeFolder({ path }: Located<FolderMeta>): Promise<Ending | undefined> {
    if ((await this.imap.mailboxOpen(path, { readOnly: true })).exists > 0) {
      return { status: 'kept', detail: 'it holds other mail' };
    }
    await this.imap.mailboxDelete(path);
    await this.imap.mailboxUnsubscribe(path);
    return undefined;
  }

  /** A move preserves what IMAP does not show, such as a provider's ids. Returns both changes of each move made. */
  async moveBack(leaving: MessageChange[], arriving: MessageChange[]): Promise<Set<MessageChange>> {
    const sign = (item: SavedItem<MessageMeta> | undefined): string =>
      JSON.stringify([likeness(item), item?.meta.flags]);
    const absent = arriving.filter(({ from }) => !from);
    const homes = grouped(absent, ({ to }) => sign(to));
    const pairs = leaving.flatMap((away) => {
      const home = away.to ? undefined : homes.get(sign(away.from))?.pop();
      return home ? [{ away, home }] : [];
    });
    const moved = new Set<MessageChange>();
    for (const group of alike(pairs, ({ away, home }) => [away.path, home.path])) {
      const [{ away, home }] = group;
      const ends = group.flatMap((pair) => [pair.away, pair.home]);
      const sources = group.map((pair) => pair.away);
      const move = (set: string) => this.imap.messageMove(set, home.path, { uid: true });
      await this.attempt(ends, () => this.#onEach(away.path, sources, 'move', move));
      for (const end of ends) moved.add(end);
    }
    return moved;
  }

  async append({ path, to }: MessageChange): Promise<undefined> {
    const { content, meta } = to as Required<StoredItem<MessageMeta>>;
    const stored = await this.imap.append(path, await bytesOf(content), meta.flags, new Date(meta.date));
    if (!stored) throw new Error('the connection was lost');
  }

  setFlags(group: Group<MessageChange>): Promise<undefined> {
    const [{ path, to }] = group;
    return this.#onEach(path, group, 'flag', (set) =>
      this.imap.messageFlagsSet(set, to?.meta.flags ?? [], { uid: true }),
    );
  }

  async remove(group: Group<MessageChange>): Promise<Ending | undefined> {
    const [{ path }] = group;
    if (!this.imap.capabilities.has('UIDPLUS')) {
      await this.imap.mailboxOpen(path);
      const own = new Set(group.map(({ from }) => uidOf(from)));
      if ((await search(this.imap, { deleted: true })).some((uid) => !own.has(uid))) {
        return { status: 'manual', detail: 'this server would expunge other marked mail with it' };
      }
    }
    return this.#onEach(path, group, 'remove', (set) => this.imap.messageDelete(set, { uid: true }));
  }

  async #onEach(
    path: string,
    group: MessageChange[],
    verb: string,
    send: (set: string) => Promise<unknown>,
  ): Promise<undefined> {
    await this.imap.mailboxOpen(path);
    for (const set of uidSets(group.map(({ from }) => uidOf(from)).sort((a, b) => a - b))) {
      if (!(await send(set))) throw new Error(`the server refused to ${verb} it`);
    }
  }
}

/** The immutable parts of a stored message: its date and content. */
function likeness(item: SavedItem<MessageMeta> | undefined): string {
  return `${item?.meta.date} ${item?.content?.digest}`;
}

function uidOf(item: SavedItem<MessageMeta> | undefined): number {
  return item?.meta.uid ?? 0;
}

function alike<T>(items: T[], by: (item: T) => unknown): Group<T>[] {
  return [...grouped(items, (item) => JSON.stringify(by(item))).values()];
}
