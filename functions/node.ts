import { MAX_TOKEN_DAYS } from '../shared/protocol/access/token.ts';
import type { Machine } from '../shared/protocol/backups/machine.ts';
import { createApp } from './app.ts';
import { isLoopback } from './http/loopback.ts';
import { claimFirstToken, firstAdminToken } from './records/access/first-start.ts';
import { Sweeper } from './retention/sweeper.ts';
import type { Service } from './service.ts';
import { type Environment, readCloudSettings, readSettings, wantsCloud } from './settings.ts';
import { openEmbeddedStores } from './storage/embedded.ts';
import type { Stores } from './storage/stores.ts';
import { fetchPublic } from './subagent/fetch-public.ts';
import { readModelHosting } from './subagent/settings.ts';

/** A name that is reserved never to resolve, so a request that misses `LocalService.fetch` goes nowhere. */
const LOCAL_URL = 'http://unregret.invalid';
/** Local mode's token cannot be renewed, so it lasts five thousand years. */
const LOCAL_TOKEN_DAYS = 5000 * 365;

export interface LocalService {
  url: string;
  /** An admin token for the member `local`, the same at every start. */
  token: string;
  /** Answers the API and the signed URLs of packs. */
  fetch: (request: Request) => Promise<Response>;
  /** Deletes what has expired, if a sweep is due. Sweeps never start automatically, so that no call waits for one. */
  sweep(): Promise<void>;
  close(): Promise<void>;
}

export interface ServeOptions {
  /** Where the embedded stores live. Unused when `env` names DynamoDB and S3. */
  folder: string;
  host: string;
  /** 0 takes any free port. */
  port: number;
  env: Environment;
  log: (line: string) => void;
  /** Set if the server is alone in its process, and so may replace the global `Request` and `Response`. */
  ownsProcess?: boolean;
}

export interface RunningService {
  url: string;
  /** Set only at the first start on these stores. */
  adminToken?: string;
  /** Lets the requests in progress finish first. */
  close(): Promise<void>;
}

/** The service inside this process, with no socket and no log. Several processes may share a folder. */
export async function openLocal(folder: string): Promise<LocalService> {
  const service = await localService(folder);
  const sweeper = new Sweeper(service);
  const close = async () => {
    await sweeper.stop();
    closeStores(service);
  };
  try {
    const token = await firstAdminToken(service, 'local', LOCAL_TOKEN_DAYS);
    const app = createApp(service);
    return { url: LOCAL_URL, token, fetch: async (request) => app.fetch(request), sweep: () => sweeper.sweep(), close };
  } catch (error) {
    await close();
    throw error;
  }
}

/** Local mode's stores on a loopback port, for the console, which can then also ask `machine` to undo. */
export async function serveLocal(folder: string, port: number, machine: Machine): Promise<RunningService> {
  const service: Service = { ...(await localService(folder)), loopback: true, machine };
  try {
    const { listen } = await import('./http/listen.ts');
    const { url, stop } = await listen(createApp(service).fetch, '127.0.0.1', port);
    return { url, close: () => stop().finally(() => closeStores(service)) };
  } catch (error) {
    closeStores(service);
    throw error;
  }
}

async function localService(folder: string): Promise<Service> {
  // Local mode's only user is also its operator, and may run a model on this machine, so allow private hosts.
  const model = { privateHosts: ['*'] };
  return { ...(await openEmbeddedStores(folder)), model, local: true, now: () => Date.now(), log: () => {} };
}

/** Starts the service on a port. */
export async function serve({ folder, host, port, env, log, ownsProcess }: ServeOptions): Promise<RunningService> {
  const { secret, oldSecrets, ...settings } = readSettings(env);
  const model = { ...readModelHosting(env), fetchPublic };
  const stores = wantsCloud(env) ? await openCloud(env) : await openEmbeddedStores(folder, secret, oldSecrets);
  const service: Service = { ...stores, ...settings, model, loopback: isLoopback(host), now: () => Date.now(), log };
  const { listen } = await import('./http/listen.ts');
  const sweeper = new Sweeper(service);
  let stopListening: (() => Promise<void>) | undefined;
  const close = async () => {
    await Promise.all([stopListening?.(), sweeper.stop()]);
    closeStores(stores);
  };
  try {
    const token = await firstAdminToken(service, 'admin', MAX_TOKEN_DAYS);
    const { url, stop } = await listen(createApp(service).fetch, host, port, ownsProcess);
    stopListening = stop;
    sweeper.start();
    // Claim the token last: it is shown only once, and a failed start must not use that up.
    return (await claimFirstToken(service, 'admin')) ? { url, adminToken: token, close } : { url, close };
  } catch (error) {
    await close();
    throw error;
  }
}

async function openCloud(env: Environment): Promise<Stores> {
  const settings = readCloudSettings(env);
  return (await import('./storage/cloud.ts')).openCloudStores(settings);
}

function closeStores({ table, blobs }: Stores): void {
  table.close();
  blobs.close();
}
