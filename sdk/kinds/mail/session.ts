import { ImapFlow, type ImapFlowError, type ListResponse, type MailboxObject } from 'imapflow';
import type { Door } from '../../system/doors/door.ts';
import { isFar } from '../../system/doors/door.ts';
import { messageOf } from '../../system/errors.ts';
import { textAt } from '../common/config-files.ts';
import { loginOf } from './accounts/index.ts';
import type { Login } from './accounts/login.ts';
import { placeOf } from './keys.ts';
import type { MailScope } from './scope.ts';
import { tunnel } from './tunnel.ts';

/** Timeout for a silent server, since an undo has no deadline. */
const PATIENCE_MILLISECONDS = 120_000;
const STARTTLS = { implicit: undefined, offered: undefined, starttls: true, none: false };

/** Logs in, and closes the connection when the work ends or the door's deadline passes. */
export async function* inSession<T>(
  login: Login,
  door: Door,
  work: (imap: ImapFlow) => AsyncIterable<T>,
): AsyncIterable<T> {
  const { host, port, tls, insecure, cacert, user = '' } = login.server;
  const secret = await login.secret();
  if (secret === undefined) throw new Error(`no password for ${host} is known`);
  const imap = new ImapFlow({
    host,
    port,
    secure: tls === 'implicit',
    doSTARTTLS: STARTTLS[tls],
    tls: { rejectUnauthorized: !insecure, ...(cacert && { ca: await textAt(door, cacert) }) },
    auth: login.bearer ? { user, accessToken: secret } : { user, pass: secret },
    transport: isFar(door) ? tunnel(door) : undefined,
    socketTimeout: PATIENCE_MILLISECONDS,
    disableAutoIdle: true,
    disableCompression: true,
    logger: false,
  });
  // Ignore the event: the running command fails with the error too.
  imap.on('error', () => {});
  const close = (): void => imap.close();
  door.signal.throwIfAborted();
  door.signal.addEventListener('abort', close);
  try {
    await imap.connect();
    yield* work(imap);
    await imap.logout().catch(() => {});
  } catch (error) {
    door.signal.throwIfAborted();
    throw isRefusal(error) ? new Error(`${host} answered: ${reasonOf(error)}`) : error;
  } finally {
    door.signal.removeEventListener('abort', close);
    close();
  }
}

/** The login of a scope, unless its client's configuration leads to another account by now. */
export async function loginFor({ account, server, files }: MailScope, door: Door): Promise<Login> {
  const login = await loginOf(account, door, files);
  if (placeOf(login.server) === placeOf(server)) return login;
  throw new Error(`the settings of ${account.client} now lead to ${placeOf(login.server)}, not to ${placeOf(server)}`);
}

/** The folders that can hold mail, by path. */
export async function listFolders(imap: ImapFlow): Promise<Map<string, ListResponse>> {
  const real = (await imap.list()).filter(({ flags }) => !flags.has('\\Noselect') && !flags.has('\\NonExistent'));
  return new Map(real.map((folder) => [folder.path, folder]));
}

/** Opens a folder for reading, unless it is gone. Dovecot goes on listing a deleted folder that has children. */
export async function examine(imap: ImapFlow, path: string): Promise<MailboxObject | undefined> {
  try {
    return await imap.mailboxOpen(path, { readOnly: true });
  } catch (error) {
    const { mailboxMissing, serverResponseCode } = error as ImapFlowError;
    const gone =
      mailboxMissing || serverResponseCode === 'NONEXISTENT' || /^Mailbox doesn't exist/.test(reasonOf(error));
    if (gone) return undefined;
    throw error;
  }
}

/** Whether the server rejected one command, leaving the connection usable. */
export function isRefusal(error: unknown): boolean {
  return (error as ImapFlowError).responseStatus !== undefined;
}

export function reasonOf(error: unknown): string {
  return (error as ImapFlowError).responseText ?? messageOf(error);
}
