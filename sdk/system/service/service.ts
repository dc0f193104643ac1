import path from 'node:path';
import { InvalidInput, parse } from '../../../shared/protocol/parse.ts';
import { Client } from '../../client/index.ts';
import type { Env } from '../doors/door.ts';
import { ownFolder } from '../home.ts';
import { makePrivateFolder } from '../own-files.ts';
import { ServiceUrl, type Settings } from '../settings/settings.ts';
import { type Identity, identityOf } from './identity.ts';
import { OutageCheck } from './outage.ts';
import { fetchFor } from './proxy.ts';
import { actionsJob, givenJob, type Job } from './sign-in/job.ts';
import { Renewal, type SignIn } from './sign-in/renewal.ts';
import { readSaved, signInFile } from './sign-in/saved.ts';

export class NotSetUp extends Error {
  override readonly name = 'NotSetUp';

  constructor() {
    super(
      'unregret is not set up, so nothing is being backed up. Run `unregret init --local`, or ' +
        '`unregret init --url URL --token TOKEN`, or set UNREGRET_URL and UNREGRET_TOKEN.',
    );
  }
}

/** There is a URL and no way to sign in there, or a token and no URL. */
export class Incomplete extends InvalidInput {}

/** Where the service is: in a folder on this machine, or at a URL. */
export type Address = { folder: string } | { url: string; token: string } | { url: string; signIn: SignIn };

/** The identity is as it was when the account was opened. */
export interface Service extends Identity {
  address: Address;
  client: Client;
  /** Absent in local mode. */
  outage?: OutageCheck;
  /** Only in local mode, where nothing else would delete what has expired. */
  sweep?(): Promise<void>;
  close(): Promise<void>;
}

/** The environment wins over the settings. A saved token is only ever sent to the URL that it was saved with. */
export function addressOf(env: Env, settings: Settings): Address {
  const url = env.UNREGRET_URL?.trim() || settings.url;
  if (url)
    return addressAt(parse(ServiceUrl, url, 'UNREGRET_URL'), env, url === settings.url ? settings.token : undefined);
  if (env.UNREGRET_TOKEN?.trim() || settings.token)
    throw new Incomplete('There is a token but no service URL. Set UNREGRET_URL, or run `unregret init`.');
  if (settings.local) return { folder: path.join(ownFolder(env), 'service') };
  throw new NotSetUp();
}

/** Credential precedence: given to this process, then saved, then whatever the machine offers. */
function addressAt(url: string, env: Env, savedToken: string | undefined): Address {
  const asJob = (job: Job | undefined) => job && { url, signIn: { file: signInFile(ownFolder(env), url, job), job } };
  const withToken = (token: string | undefined) => (token ? { url, token } : undefined);
  const asPerson = (file: string) => {
    const saved = readSaved(file);
    return saved && { url, signIn: { file, org: saved.org, member: saved.member } };
  };
  const address =
    withToken(env.UNREGRET_TOKEN?.trim()) ??
    asJob(givenJob(env)) ??
    withToken(savedToken) ??
    asPerson(signInFile(ownFolder(env), url)) ??
    asJob(actionsJob(env));
  if (address) return address;
  throw new Incomplete(
    `There is no token for ${url}. Set UNREGRET_TOKEN, or run \`unregret login\` or \`unregret init\`.`,
  );
}

/** Makes no request except a job's first sign-in, so it works while the service or the OIDC provider is down. */
export async function openService(address: Address, env: Env): Promise<Service> {
  if ('folder' in address) return openLocalService(address);
  const { url } = address;
  const outage = new OutageCheck(url, fetchFor(env), path.join(ownFolder(env), 'latency.json'));
  const { fetch } = outage;
  if ('token' in address) {
    const client = new Client({ ...address, fetch });
    return { address, outage, client, ...identityOf(address.token), close: async () => {} };
  }
  const renewal = new Renewal(url, address.signIn, env, fetch);
  const client = new Client({ url, token: renewal.token, fetch });
  return { address, outage, client, ...identityOf(await renewal.last()), close: () => renewal.close() };
}

async function openLocalService(address: { folder: string }): Promise<Service> {
  makePrivateFolder(address.folder);
  const { openLocal } = await import('../../../functions/node.ts');
  const local = await openLocal(address.folder);
  const { token, sweep, close } = local;
  return { address, client: new Client(local), ...identityOf(token), sweep, close };
}
