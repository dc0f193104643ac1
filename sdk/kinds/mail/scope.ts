import type { MailAccount, MailServer, MailTarget } from '../../../shared/kinds/mail/target.ts';
import type { Gap } from '../../../shared/protocol/planning/gap.ts';

/** What a server with this capability keeps beside the mail, and the effects that lose it. */
const EXTRAS: [capability: string, lostBy: string[], what: string][] = [
  ['ACL', ['drop'], "a deleted folder's access list is"],
  ['METADATA', ['drop'], "a deleted folder's annotations are"],
  ['X-GM-EXT-1', ['drop', 'remove', 'move'], "a message's other Gmail labels are"],
];

export interface FolderScope {
  path: string;
  /** Every message in the folder is at risk. */
  all?: boolean;
  /** Messages that the call names, or may bring here. */
  ids?: string[];
  /** The call adds messages that cannot be known beforehand: those from this UID on. */
  since?: { validity: string; uid: number };
}

export interface MailScope {
  account: MailAccount;
  server: MailServer;
  files?: string[];
  folders: FolderScope[];
  /** What the call may lose beside messages and folders. */
  gaps?: Gap[];
  /** The server was seen to find messages by their exact size. */
  searchable?: boolean;
  /** The client's further accounts, each of which is a step of its own. */
  others?: MailTarget[];
}

/** The gaps for what a call may lose that is neither a message nor a folder. */
export function unsavedExtras(
  host: string,
  offers: (capability: string) => boolean,
  effects: MailTarget['effects'],
): Gap[] {
  return EXTRAS.filter(
    ([capability, lostBy]) => offers(capability) && effects.some(({ does }) => lostBy.includes(does)),
  ).map(([, , what]) => ({ code: 'unsupported', message: `on ${host}, ${what} not saved`, blocking: false }));
}
