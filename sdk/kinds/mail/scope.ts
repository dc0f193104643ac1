import type { MailAccount, MailServer, MailTarget } from '../../../shared/kinds/mail/target.ts';
import type { Gap } from '../../../shared/protocol/planning/gap.ts';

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
