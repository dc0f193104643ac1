import type { ImapFlow } from 'imapflow';
import { GapError } from '../../system/gap-error.ts';
import { MEGABYTE } from '../../system/settings/settings.ts';
import { inKeyOrder } from '../common/items.ts';
import type { Item, Unread } from '../driver.ts';
import { folderKey, type MailMeta } from './keys.ts';
import { fetched, type Message, messagesIn, validityOf } from './messages.ts';
import type { MailScope } from './scope.ts';
import { examine, isRefusal, listFolders, reasonOf } from './session.ts';

const MOST_BYTES_AHEAD = 8 * MEGABYTE;

export async function* readMail(imap: ImapFlow, scope: MailScope): AsyncIterable<Item<MailMeta> | Unread> {
  const listed = await listFolders(imap);
  const folders = scope.folders.map((folder) => ({ key: folderKey(scope.server, folder.path), folder }));
  for (const { key, folder } of inKeyOrder(folders)) {
    const { subscribed = false, listed: exists = false } = listed.get(folder.path) ?? {};
    if (!exists) continue;
    let messages: (Message & { key: string })[];
    try {
      if (!(await examine(imap, folder.path))) continue;
      messages = inKeyOrder(await messagesIn(imap, folder, scope.searchable));
    } catch (error) {
      if (!isRefusal(error) && !(error instanceof GapError)) throw error;
      const message = `the mail in ${folder.path} could not be read: ${reasonOf(error)}`;
      yield { key, prefix: true, gap: { code: 'unreadable', message, blocking: true } };
      continue;
    }
    yield { key, meta: { subscribed } };
    const bodies = new Bodies(imap, messages);
    for (const [at, { key: name, size, meta }] of messages.entries()) {
      // IMAP never reuses a UID for other content, so it is a valid stamp.
      const stamp = `${validityOf(imap)} ${meta.uid}`;
      yield { key: key + name, meta, content: { size, stamp, open: () => bodies.open(at) } };
    }
  }
}

/** Prefetches bodies in growing batches while they are read in order, so a whole folder takes few round trips. */
class Bodies {
  #held = new Map<number, Buffer>();
  #end = 0;

  constructor(
    private readonly imap: ImapFlow,
    private readonly messages: Message[],
  ) {}

  async *open(at: number): AsyncIterable<Uint8Array> {
    const { size, meta } = this.messages[at] as Message;
    if (!this.#held.has(meta.uid)) await this.#fetchFrom(at);
    const body = this.#held.get(meta.uid);
    if (!body) throw new Error('the server did not give this message');
    yield body;
    if (body.length < size) throw new GapError('unstable', `the server gave ${body.length} of its ${size} bytes`);
  }

  async #fetchFrom(at: number): Promise<void> {
    const uids: number[] = [];
    let bytes = 0;
    for (const { size, meta } of this.messages.slice(at, at + 1 + (at === this.#end ? this.#held.size * 4 : 0))) {
      bytes += size;
      if (uids.length > 0 && bytes > MOST_BYTES_AHEAD) break;
      uids.push(meta.uid);
    }
    this.#end = at + uids.length;
    this.#held = new Map();
    for await (const { uid, source } of fetched(this.imap, uids, { source: true })) {
      if (source) this.#held.set(uid, source);
    }
  }
}
