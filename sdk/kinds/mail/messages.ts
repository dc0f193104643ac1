import { createHash } from 'node:crypto';
import type { FetchMessageObject, FetchQueryObject, ImapFlow, SearchObject } from 'imapflow';
import { GapError } from '../../system/gap-error.ts';
import { type MessageMeta, messageName, sizeOf } from './keys.ts';
import type { FolderScope } from './scope.ts';

/** Reads messages in the open IMAP folder. It only peeks, so no message is marked as read. */

const UIDS_A_COMMAND = 500;
const MOST_SIZES_SEARCHED = 32;
const HASH_CHARACTERS = 16;
const TRACE = /^(?:received|return-path|delivered-to):/im;

export interface Message {
  id: string;
  subject: string;
  size: number;
  meta: MessageMeta;
}

/** The messages of a folder's scope, each with what its key adds to the folder's. */
export async function messagesIn(
  imap: ImapFlow,
  scope: FolderScope,
  searchable = false,
): Promise<(Message & { key: string })[]> {
  const { all, ids = [], since } = scope;
  const isNew = (uid: number): boolean =>
    since !== undefined && (since.validity !== validityOf(imap) || uid >= since.uid);
  const uids = all
    ? await search(imap, { all: true })
    : [
        ...(await withSizesOf(imap, ids, searchable)),
        ...(since ? await search(imap, { all: true }) : []).filter(isNew),
      ];
  if (all && imap.mailbox && uids.length < imap.mailbox.exists) throw cutShort(uids.length, imap.mailbox.exists);

  const wanted = new Set(ids);
  const found = (await identify(imap, [...new Set(uids)]))
    .filter(({ id, meta }) => all || wanted.has(id) || isNew(meta.uid))
    .sort(inLastingOrder);
  const copies = new Map<string, number>();
  return found.map((message) => {
    const copy = (copies.get(message.id) ?? 0) + 1;
    copies.set(message.id, copy);
    return { ...message, key: messageName(message.subject, message.id, copy) };
  });
}

/** Orders identical messages by date and flags, which an undo restores, unlike their UIDs. */
function inLastingOrder({ meta: a }: Message, { meta: b }: Message): number {
  const [one, other] = [`${a.date} ${a.flags}`, `${b.date} ${b.flags}`];
  return one === other ? a.uid - b.uid : one < other ? -1 : 1;
}

export async function identify(imap: ImapFlow, uids: number[]): Promise<Message[]> {
  const messages: Message[] = [];
  const query = { flags: true, internalDate: true, size: true, headers: true, envelope: true };
  for await (const { uid, size, headers, envelope, flags = [], internalDate = 0 } of fetched(imap, uids, query)) {
    if (size === undefined) continue;
    const hash = createHash('sha256').update(headers ?? '');
    messages.push({
      id: `${size}-${hash.digest('hex').slice(0, HASH_CHARACTERS)}`,
      subject: envelope?.subject ?? '',
      size,
      meta: {
        flags: [...flags].filter((flag) => flag !== '\\Recent').sort(),
        date: new Date(internalDate).toISOString(),
        uid,
        ...(TRACE.test(String(headers)) && { delivered: true }),
      },
    });
  }
  if (messages.length < uids.length) throw cutShort(messages.length, uids.length);
  return messages;
}

/** The UIDs of the messages that are as large as one of these. Without a search, every size is listed. */
export async function withSizesOf(imap: ImapFlow, ids: string[], searchable: boolean): Promise<number[]> {
  const sizes = new Set(ids.map(sizeOf));
  if (sizes.size === 0) return [];
  if (searchable && sizes.size <= MOST_SIZES_SEARCHED) {
    return search(imap, { or: Array.from(sizes, (size) => ({ larger: size - 1, smaller: size + 1 })) });
  }
  const uids: number[] = [];
  const listed = await search(imap, { all: true });
  let count = 0;
  for await (const { uid, size } of fetched(imap, listed, { size: true })) {
    if (size === undefined) continue;
    count++;
    if (sizes.has(size)) uids.push(uid);
  }
  if (count < listed.length) throw cutShort(count, listed.length);
  return uids;
}

export async function search(imap: ImapFlow, query: SearchObject): Promise<number[]> {
  if (imap.mailbox && imap.mailbox.exists === 0) return [];
  const uids = await imap.search(query, { uid: true });
  if (!uids) throw new Error('the server refused a search');
  return uids;
}

export async function* fetched(
  imap: ImapFlow,
  uids: number[],
  query: FetchQueryObject,
): AsyncIterable<FetchMessageObject> {
  for (const set of uidSets(uids)) yield* await imap.fetchAll(set, query, { uid: true });
}

/** Servers limit the length of a command. */
export function* uidSets(uids: number[]): Iterable<string> {
  for (let at = 0; at < uids.length; at += UIDS_A_COMMAND) yield uids.slice(at, at + UIDS_A_COMMAND).join();
}

export function validityOf({ mailbox }: ImapFlow): string {
  return mailbox ? String(mailbox.uidValidity) : '';
}

function cutShort(given: number, expected: number): GapError {
  return new GapError('unstable', `the server gave ${given} of ${expected} messages`);
}
