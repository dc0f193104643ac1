import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Login } from '../../../../shared/protocol/access/login.ts';
import { Client, ServiceError } from '../../../client/index.ts';
import type { Fetch } from '../../../client/transport.ts';
import type { Env } from '../../doors/door.ts';
import { withLock } from '../../lock.ts';
import { forgetOld, makePrivateFolder } from '../../own-files.ts';
import { identityOf } from '../identity.ts';
import { fetchFor } from '../proxy.ts';
import { idTokenOf, type Job } from './job.ts';
import { fromLogin, plainUrl, readSaved, type Saved, save } from './saved.ts';

/** Fractions of a token's life: after `renew` it is renewed in the background, and after `retire` it is not sent. */
const AGE = { renew: 0.5, retire: 0.98 };
/** How long a job's sign-in file is kept. Job tokens expire within a day. */
const JOB_KEPT_MILLISECONDS = 2 * 86_400_000;
const EXCHANGE = { timeout: 8000, retries: 1 };
const LOCK_MILLISECONDS = 30_000;
const RESPITE_MILLISECONDS = 15_000;
const CLOSE_MILLISECONDS = 2000;

/** A sign-in's file, with the member who signed in or the job that will. */
export type SignIn = { file: string } & ({ org: string; member: string } | { job: Job });

/** Renews a sign-in's token. Any number of processes may share its file: one renews, and the others read. */
export class Renewal {
  #running: Promise<Saved> | undefined;
  #failure: { at: number; error: unknown } | undefined;

  constructor(
    private readonly url: string,
    private readonly signIn: SignIn,
    private readonly env: Env,
    /** Carries the requests to the service itself. */
    private readonly fetch: Fetch = fetchFor(env),
  ) {}

  /** The last token, even if expired, to identify the account. Only a job's first token needs the network. */
  async last(): Promise<string> {
    return (this.#read() ?? (await this.#renew(undefined))).token;
  }

  /** A `TokenSource`. A caller that stops waiting does not stop the renewal. */
  readonly token = async (refused?: string): Promise<string> => {
    const saved = this.#read();
    if (!saved || saved.token === refused || ageOf(saved) > AGE.retire) return (await this.#renew(saved)).token;
    if (ageOf(saved) > AGE.renew) this.#renew(saved).catch(() => {});
    return saved.token;
  };

  /** Waits briefly for a renewal. Exiting between using a refresh token and saving the next signs the person out. */
  async close(): Promise<void> {
    await Promise.race([this.#running?.catch(() => {}), sleep(CLOSE_MILLISECONDS, undefined, { ref: false })]);
  }

  /** Reads the saved token, unless it belongs to someone else who has since signed in at this URL. */
  #read(): Saved | undefined {
    const { signIn } = this;
    const saved = readSaved(signIn.file);
    return 'job' in signIn || (saved?.org === signIn.org && saved.member === signIn.member) ? saved : undefined;
  }

  async #renew(seen: Saved | undefined): Promise<Saved> {
    if (this.#failure && Date.now() - this.#failure.at < RESPITE_MILLISECONDS) throw this.#failure.error;
    this.#running ??= whileLocked(this.signIn.file, () => this.#replace(seen))
      .catch((error) => {
        this.#failure = { at: Date.now(), error };
        throw error;
      })
      .finally(() => {
        this.#running = undefined;
      });
    return this.#running;
  }

  async #replace(seen: Saved | undefined): Promise<Saved> {
    const { signIn, url, env, fetch } = this;
    const saved = this.#read();
    if (saved && saved.receivedAt !== seen?.receivedAt) return saved;
    if ('job' in signIn) {
      // Sign-in files would otherwise pile up on a long-lived runner, one for each job.
      forgetOld(path.dirname(signIn.file), JOB_KEPT_MILLISECONDS, 'job-');
      const login = await signInJob(url, signIn.job, env, { renews: saved?.id, fetch });
      return save(signIn.file, fromLogin(within(saved?.org ?? signIn.job.org, login)));
    }
    if (!saved?.person?.refreshToken) throw ended(url);
    const { provider, refreshToken: spent } = saved.person;
    const { idToken, refreshToken = spent } = await (await import('./provider.ts')).refresh(provider, spent, env);
    const { person } = save(signIn.file, { ...saved, person: { provider, refreshToken } });
    if (!idToken) throw ended(url);
    const login = await strangerAt(url, fetch).login.exchange({ org: saved.org, idToken, renews: saved.id }, EXCHANGE);
    return save(signIn.file, fromLogin(within(saved.org, login), person));
  }
}

export async function signInJob(
  url: string,
  job: Job,
  env: Env,
  { renews, fetch = fetchFor(env) }: { renews?: string; fetch?: Fetch } = {},
): Promise<Login> {
  const idToken = await idTokenOf(job, plainUrl(url), env);
  return strangerAt(url, fetch).login.exchange({ org: job.org, idToken, renews }, EXCHANGE);
}

export function strangerAt(url: string, fetch: Fetch): Client {
  return new Client({ url, token: null, fetch });
}

/** Takes the lock that guards writing or removing a sign-in's file. */
export function whileLocked<T>(file: string, work: () => Promise<T>): Promise<T> {
  makePrivateFolder(path.dirname(file));
  return withLock(file.replace(/\.json$/, '.lock'), work, AbortSignal.timeout(LOCK_MILLISECONDS));
}

/**
 * Rejects a login for another organisation. This machine has no pinned key for it, and would accept any that the
 * service offered.
 */
function within(org: string | undefined, login: Login): Login {
  if (org === undefined || (login.org === org && identityOf(login.token).org === org)) return login;
  throw new ServiceError(200, 'unexpected-reply', `The service's token is not for organisation ${org}. Tell an admin.`);
}

function ageOf({ receivedAt, seconds }: Saved): number {
  return (Date.now() - receivedAt) / (seconds * 1000);
}

function ended(url: string): ServiceError {
  const message = `Your sign-in has ended. Calls are still backed up on this machine. Run \`unregret login --url ${url}\`.`;
  return new ServiceError(401, 'token-expired', message);
}
