import type { MailServer } from '../../../../shared/kinds/mail/target.ts';
import { SHELL } from '../../../../shared/tools/rulebook.ts';
import type { Door } from '../../../system/doors/door.ts';
import { GapError } from '../../../system/gap-error.ts';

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

/**
 * The first line that a password command prints. A capture runs before the harness asks for permission, so a file that
 * the call chose, unlike the user's `own`, may not run an arbitrary command.
 */
export async function printedSecret(script: string, door: Door, own: boolean): Promise<string> {
  const refusal = 'the password command of a file that the call chose is run only if it just reads, on this machine';
  if (!own && !SHELL.canProduce(script)) throw new GapError('refused', refusal);
  const { status, stdout } = await door.run(['sh', '-c', script]);
  if (status !== 0) throw new Error(`the password command exited with ${status}`);
  return String(stdout).split(/\r?\n/, 1)[0] as string;
}
