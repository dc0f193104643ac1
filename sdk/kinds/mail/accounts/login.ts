import type { MailServer } from '../../../../shared/kinds/mail/target.ts';

/** What a client's configuration says of one account. */
export interface Login {
  server: MailServer;
  /** Getting the secret may run a program, so call this only once the server is known to be allowed. */
  secret(): Promise<string | undefined>;
  /** The secret is an OAuth token. */
  bearer?: boolean;
  /** The server's name for a folder that the client knows by another. */
  alias?(folder: string): string | undefined;
  /** The configuration files that were found. */
  files?: string[];
}
