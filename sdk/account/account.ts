import fs from 'node:fs';
import path from 'node:path';
import type { Env } from '../doors/door.ts';
import { hashOf } from '../vault/primitives.ts';
import { Vault } from '../vault/vault.ts';
import { makePrivateFolder } from './disk.ts';
import { KnownGuidance } from './guidance.ts';
import { ownFolder, userHome } from './home.ts';
import { KnownPolicy } from './policy.ts';
import { proxiesOf } from './proxy.ts';
import { type Address, addressOf, openService, type Service } from './service.ts';
import type { Settings } from './settings.ts';

/** One member of one organisation, on this machine. */
export interface Account {
  ownFolder: string;
  /** Its keys and what else must outlast the cache. */
  folder: string;
  service: Service;
  policy: KnownPolicy;
  guidance: KnownGuidance;
  vault: Vault;
  /** When the service last failed to plan in time. Calls do not wait for it again at once. */
  failedAt?: number;
}

async function openAccount(own: string, address: Address, env: Env): Promise<Account> {
  const service = await openService(address, env);
  const { org, member, writeOnly, client } = service;
  // A write-only token has a vault of its own, for it could not commit what a reading one left in the spool.
  const folder = path.join(own, 'accounts', `${org}-${hashOf(member).slice(0, 12)}${writeOnly ? '-writer' : ''}`);
  makePrivateFolder(folder);
  // One for all members, because it is the service that says which member someone signs in as.
  const orgKeyFile = path.join(own, `org-${org}.json`);
  const policy = new KnownPolicy(folder);
  const vault = new Vault({
    ownFolder: own,
    accountFolder: folder,
    orgKeyFile,
    client,
    writeOnly,
    policy,
    home: userHome(env),
  });
  return {
    ownFolder: own,
    folder,
    service,
    policy,
    guidance: new KnownGuidance(folder),
    vault,
  };
}

/** The accounts that this process has open. Agents with different environments may each have their own. */
export class Accounts {
  readonly #open = new Map<string, Promise<Account>>();

  async get(env: Env, settings: Settings): Promise<Account> {
    const [own, address] = [ownFolder(env), addressOf(env, settings)];
    const key = JSON.stringify([own, address, proxiesOf(env)]);
    const opening = this.#open.get(key) ?? openAccount(own, address, env);
    this.#open.set(key, opening);
    const account = await opening.catch((error) => {
      this.#open.delete(key);
      throw error;
    });
    if (isIntact(account)) return account;
    if (this.#open.get(key) === opening) this.#open.delete(key);
    return this.get(env, settings);
  }

  async all(): Promise<Account[]> {
    const opened = await Promise.allSettled(this.#open.values());
    return opened.flatMap((result) => (result.status === 'fulfilled' ? [result.value] : [])).filter(isIntact);
  }

  async close(): Promise<void> {
    for (const { vault, service } of await this.all()) {
      await vault.close();
      await service.close();
    }
    this.#open.clear();
  }
}

/** An agent may delete unregret's own folder under a running process. */
function isIntact({ vault, service: { address } }: Account): boolean {
  return vault.intact && ('url' in address || fs.existsSync(address.folder));
}
