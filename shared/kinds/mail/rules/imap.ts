import { type MailEffect, SEQUENCE_SET, type Selection } from '../target.ts';

const READS = new Set(
  `CAPABILITY NOOP CHECK LOGOUT ID NAMESPACE LIST XLIST LSUB STATUS EXAMINE SELECT UNSELECT SEARCH SORT THREAD GETQUOTA
  GETQUOTAROOT GETACL MYRIGHTS LISTRIGHTS GETMETADATA`.split(/\s+/),
);
const MARKS_AS_READ = /\b(?:BODY|BINARY)\[|\bRFC822(?:\.TEXT)?(?![.\w])/i;

export interface ImapLine {
  text: string;
  /** Unknown text follows the known part of the line. */
  open: boolean;
  /** The selected folder, if it is known. */
  folder: string | undefined;
  /** Earlier commands may have shifted the sequence numbers. */
  late: boolean;
}

/** What one IMAP command does, or `undefined` if that is not known. */
export function imapEffects({ text, open, folder, late }: ImapLine): MailEffect[] | undefined {
  const words = Array.from(text.matchAll(/"((?:[^"\\]|\\.)*)"|".*|\S+/g))
    // Drop the last word if unknown text may continue it.
    .filter(({ index, 0: word }) => !open || index + word.length < text.length)
    .map(([word, quoted]) => quoted?.replace(/\\(.)/g, '$1') ?? word);
  const byUid = words[0]?.toUpperCase() === 'UID';
  const [verb = '', first, second] = words.slice(byUid ? 1 : 0);
  const set = first !== undefined && SEQUENCE_SET.test(first) ? first : undefined;
  const messages: Selection =
    set === undefined ? 'all' : byUid ? { uids: set } : { numbers: set, ...(late && { late }) };
  const name = verb.toUpperCase();
  switch (name) {
    case 'FETCH':
      return open || MARKS_AS_READ.test(text) ? [{ does: 'read', folder, messages }] : [];
    case 'STORE':
      return /^[+-]?FLAGS/i.test(second ?? 'FLAGS') ? [{ does: 'flag', folder, messages }] : undefined;
    case 'COPY':
    case 'MOVE':
      return [{ does: name === 'COPY' ? 'copy' : 'move', folder, messages, to: folderName(second) }];
    case 'EXPUNGE':
    case 'CLOSE':
      return [{ does: 'remove', folder, messages: 'marked' }];
    case 'APPEND':
      return [{ does: 'add', folder: folderName(first) }];
    case 'CREATE':
    case 'SUBSCRIBE':
    case 'UNSUBSCRIBE':
      return first === undefined ? undefined : [{ does: 'name', folder: folderName(first) }];
    case 'DELETE':
      return [{ does: 'drop', folder: folderName(first) }];
    case 'RENAME':
      return second === undefined ? undefined : [{ does: 'rename', folder: folderName(first), to: folderName(second) }];
    default:
      return READS.has(name) ? [] : undefined;
  }
}

/** A name on the wire is in IMAP's own form of UTF-7. */
export function folderName(wire: string | undefined): string | undefined {
  return wire?.replace(/&([A-Za-z\d+,]*)-/g, (written, digits: string) => {
    if (digits === '' || digits.length % 4 === 1) return digits === '' ? '&' : written;
    const bytes = atob(digits.replaceAll(',', '/'));
    return bytes.replace(/../gs, (pair) => String.fromCharCode(pair.charCodeAt(0) * 256 + pair.charCodeAt(1)));
  });
}
