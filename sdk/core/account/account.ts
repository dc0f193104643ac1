import fs from 'node:fs';
import path from 'node:path';
import type { Env } from '../../system/doors/door.ts';
import { ownFolder, userHome } from '../../system/home.ts';
import { makePrivateFolder } from '../../system/own-files.ts';
import { hashOf } from '../../system/primitives.ts';
import { proxiesOf } from '../../system/service/proxy.ts';
import { type Address, addressOf, openService, type Service } from '../../system/service/service.ts';
import type { Settings } from '../../system/settings/settings.ts';
import type { Screening } from '../../vault/local-vault.ts';
import { Vault } from '../../vault/vault.ts';
import { Calls } from '../capture/calls.ts';
import { KnownGuidance } from './guidance.ts';
import { KnownPolicy } from './policy.ts';

/** One member of one organisation, on this machine. */
export interface Account {
  ownFolder: string;
  /** Holds the account's keys and other state that must outlast the cache. */
  folder: string;
  service: Service;
  policy: KnownPolicy;
  guidance: KnownGuidance;
  vault: Vault;
  /** When the service last failed to plan in time. Calls do not wait for it again at once. */
  failedAt?: number;
  /** How many plans in a row the service was slow to give. */
  slowAnswers?: number;
}

async function openAccount(own: string, address: Address, env: Env): Promise<Account> {
  const service = await openService(address, env);
  const { org, member, writeOnly, client } = service;
  // A write-only token has a vault of its own, for it could not commit what a reading one left in the spool.
  const folder = path.join(own, 'accounts', `${org}-${hashOf(member).slice(0, 12)}${writeOnly ? '-writer' : ''}`);
  makePrivateFolder(folder);
  // All members share the organisation's key file, because the service decides which member someone signs in as.
  const orgKeyFile = path.join(own, `org-${org}.json`);
  const policy = new KnownPolicy(folder);
  const vault = new Vault({
    ownFolder: own,
    accountFolder: folder,
    orgKeyFile,
    client,
    writeOnly,
    screening: screeningBy(policy, userHome(env)),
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

/** `home` is what `~` is in the policy's patterns. */
function screeningBy(policy: KnownPolicy, home: string): Screening {
  return {
    restricts(latest) {
      policy.update(latest);
      return Object.values(policy.current.privacy.neverCapture).flat().length > 0;
    },
    screen: async (...args) => (await import('../capture/screening.ts')).screen({ policy, home }, ...args),
    heldBack: (vault) =>
      new Calls(vault)
        .unanswered()
        .flatMap(({ backup, presumed }) => (presumed ? { id: backup, sealed: presumed.sealed } : [])),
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
