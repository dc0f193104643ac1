import type { MailServer } from '../../../shared/kinds/mail/target.ts';

/**
 * A folder's key is `imap://user@host:port/Folder/`, and a message's adds `Subject [id]`. An id is the message's size
 * and a hash of its header, so it survives a move and a new UID. Equal messages in one folder are `id`, `id.2` and on.
 */

export type FolderMeta = { subscribed: boolean };
/**
 * `date` is the time of arrival. `uid` only preserves the order of restored messages. `delivered` means that the
 * message has been through a mail server, which a new draft has not.
 */
export type MessageMeta = { flags: string[]; date: string; uid: number; delivered?: true };
export type MailMeta = FolderMeta | MessageMeta;

const LONGEST_SUBJECT = 60;

export function placeOf({ user = '', host, port }: MailServer): string {
  return `imap://${escaped(user)}@${host.toLowerCase()}:${port}`;
}

export function folderKey(server: MailServer, path: string): string {
  return `${placeOf(server)}/${escaped(path)}/`;
}

/** A message's name within its folder's key. Subjects are untrusted, so control characters and slashes are stripped. */
export function messageName(subject: string, id: string, copy: number): string {
  const words = subject.replace(/[\p{C}\s/\\]+/gu, ' ').trim();
  const short = Array.from(words).slice(0, LONGEST_SUBJECT).join('').trim();
  return `${short || 'no subject'} [${id}${copy > 1 ? `.${copy}` : ''}]`;
}

/** A folder's key has no `id`, and an empty `name`. */
export function parseKey(key: string): { path: string; name: string; id: string | undefined } {
  const [, , , folder = '', name = ''] = key.split('/');
  return { path: decodeURIComponent(folder), name, id: /\[(\d+-\w+)[.\d]*\]$/.exec(name)?.[1] };
}

export function sizeOf(id: string): number {
  return Number.parseInt(id, 10);
}

/** Where `export` puts a message. A file's name has at most 255 bytes. */
export function fileOf(key: string): string {
  const { path, name } = parseKey(key);
  const tag = name.lastIndexOf('[');
  const subject = Buffer.from(name.slice(0, tag)).subarray(0, 180).toString();
  return `${escaped(path).replace(/^\./, '%2E')}/${subject.replace(/^\./, '_')}${name.slice(tag)}.eml`;
}

function escaped(text: string): string {
  return text.replace(/[%/\p{Cc}]/gu, encodeURIComponent);
}
