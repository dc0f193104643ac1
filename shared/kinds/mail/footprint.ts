import { type Footprint, given, hasOthers, secretsOf } from '../footprint.ts';
import { MailTarget } from './target.ts';

export function footprint(target: unknown): Footprint {
  const { account } = MailTarget.parse(target);
  // A client's own configuration may name a program that prints the password, so only the user's own file is read.
  if (account.client !== 'curl') {
    const name = 'name' in account ? account.name : undefined;
    return { way: account, intricate: hasOthers(account, 'client', 'name'), names: [name ?? account.client] };
  }
  const { host, port, tls, user, insecure, cacert } = account.server;
  const [usual, schemes] = tls === 'implicit' ? [993, /^imaps$/] : [143, /^imap$/];
  return {
    way: account,
    intricate: Boolean(insecure || cacert || account.netrc),
    servers: [{ host, port: port === usual ? undefined : port, schemes }],
    names: given(user),
    secrets: secretsOf(account),
  };
}
