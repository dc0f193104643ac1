import type { MailAccount } from '../../../../shared/kinds/mail/target.ts';
import type { Door } from '../../../system/doors/door.ts';
import { textAt } from '../../common/config-files.ts';
import { demandPassword } from '../../common/references.ts';
import type { Login } from './login.ts';

export async function curlLogin(account: Extract<MailAccount, { client: 'curl' }>, door: Door): Promise<Login> {
  const { server, bearer, netrc } = account;
  if (netrc === undefined) return { server, bearer, secret: () => demandPassword(account, door, server.user) };
  const file = netrc === true ? '~/.netrc' : netrc;
  const entry = netrcEntries((await textAt(door, file)) ?? '').find(
    ({ machine = server.host, login }) =>
      machine.toLowerCase() === server.host && (server.user === undefined || login === server.user),
  );
  if (!entry) throw new Error(`${file} has no login for ${server.host}`);
  return { server: { ...server, user: entry.login }, secret: async () => entry.password };
}

type NetrcEntry = Partial<Record<'machine' | 'login' | 'password', string>>;

/** The `default` entry has no machine. */
function netrcEntries(text: string): NetrcEntry[] {
  const words = Array.from(text.replace(/^[ \t]*#.*/gm, '').matchAll(/"((?:[^"\\]|\\.)*)"|\S+/g), ([bare, quoted]) =>
    quoted === undefined ? bare : quoted.replace(/\\(.)/g, '$1'),
  );
  const entries: NetrcEntry[] = [];
  for (let at = 0; at < words.length; at++) {
    const word = words[at];
    if (word === 'machine' || word === 'default') entries.push({});
    const entry = entries.at(-1);
    if (entry && (word === 'machine' || word === 'login' || word === 'password')) entry[word] = words[++at];
  }
  return entries;
}
