import type { CreatedOrg, ListedOrg, NewOrg, Org } from '../../shared/protocol/access/org.ts';
import type { KeyChange, Rewrap, Settled } from '../../shared/protocol/access/org-key.ts';
import type { IssuedToken, NewToken } from '../../shared/protocol/access/token.ts';
import type { NewVault, Vault, VaultKey } from '../../shared/protocol/access/vault.ts';
import type { PolicyDocument, PolicyInput } from '../../shared/protocol/backups/policy.ts';
import type { Hold, NewHold, PolicyPreview, Purged, VaultStatus } from '../../shared/protocol/backups/retention.ts';
import type { MemberUsage, StorageDay, Usage } from '../../shared/protocol/backups/usage.ts';
import type { Health } from '../../shared/protocol/health.ts';
import type { Plan, PlanRequest } from '../../shared/protocol/planning/plan.ts';
import type { SecretProgress, SecretRotation } from '../../shared/protocol/secret.ts';
import { type Access, access } from './access.ts';
import { all } from './all.ts';
import { Api, segment, type TokenSource } from './api.ts';
import { type Backups, backups } from './backups.ts';
import { type Planning, planning } from './model.ts';
import { Packs } from './packs.ts';
import { type Plain, plain } from './plain.ts';
import { type Fetch, type RequestOptions, Transport } from './transport.ts';

export type { AuditEvent } from '../../shared/protocol/access/audit.ts';
export type { Login, NewLogin, Provider } from '../../shared/protocol/access/login.ts';
export type { ClientReport, MemberClient } from '../../shared/protocol/access/member.ts';
export type { CreatedOrg, ListedOrg, NewOrg, Org } from '../../shared/protocol/access/org.ts';
export type { Ticket, Visit } from '../../shared/protocol/access/ticket.ts';
export type { IssuedToken, NewToken, Token } from '../../shared/protocol/access/token.ts';
export type { Trust, TrustRule } from '../../shared/protocol/access/trust.ts';
export type { NewVault, Vault, VaultKey } from '../../shared/protocol/access/vault.ts';
export type { Backup, BackupWithPacks, NewAfter, NewBackup } from '../../shared/protocol/backups/backup.ts';
export type { Download, Lease, LeaseRequest, Leases, NewPack, Pack } from '../../shared/protocol/backups/pack.ts';
export type {
  NewPlainBackup,
  Part,
  PlainAfter,
  PlainBackup,
  PlainChoice,
  PlainUndo,
} from '../../shared/protocol/backups/plain.ts';
export type { Policy, PolicyDocument, PolicyInput } from '../../shared/protocol/backups/policy.ts';
export type { Hold, NewHold, PolicyPreview, Purged, VaultStatus } from '../../shared/protocol/backups/retention.ts';
export type { OpenedBackup, TimelineEntry, TimelinePage } from '../../shared/protocol/backups/timeline.ts';
export type { MemberUsage, StorageDay, Usage } from '../../shared/protocol/backups/usage.ts';
export type { Health } from '../../shared/protocol/health.ts';
export type { Page } from '../../shared/protocol/paging.ts';
export type { DailySpend, Endpoint, ModelSettings, Playbook } from '../../shared/protocol/planning/model.ts';
export type { Plan, PlanRequest } from '../../shared/protocol/planning/plan.ts';
export type { Guidance, Lesson, OrgRule, RuleData } from '../../shared/protocol/planning/rule.ts';
export type { AuditFilter } from './access.ts';
export type { TokenSource } from './api.ts';
export type { BackupQuery } from './backups.ts';
export { ServiceError, type ServiceErrorCode } from './error.ts';
export type { ByteRange } from './packs.ts';
export type { Fetch, RequestOptions } from './transport.ts';

export interface ClientOptions extends Omit<RequestOptions, 'signal'> {
  url: string | undefined;
  /** A member's token or a source of them; the operator's secret for the operator's `orgs`; `null` for `login`. */
  token: string | TokenSource | null | undefined;
  /** Carries every request, those to signed URLs too. The global `fetch` by default. */
  fetch?: Fetch;
}

/**
 * The service's API, in any runtime that has `fetch`. A request that fails throws a `ServiceError`.
 *
 * @example
 * const client = new Client({ url: process.env.UNREGRET_URL, token: process.env.UNREGRET_TOKEN });
 * const plan = await client.plans.create({ call: { tool: 'shell', input: { command: 'rm -r data' }, cwd: '/srv' } });
 * for await (const backup of client.backups.list({ changed: true })) console.log(backup.id, backup.coverage);
 */
export class Client {
  readonly #api: Api;
  readonly backups: Backups;
  readonly packs: Packs;
  readonly plain: Plain;
  declare readonly tokens: Access['tokens'];
  declare readonly login: Access['login'];
  declare readonly tickets: Access['tickets'];
  declare readonly trust: Access['trust'];
  declare readonly members: Access['members'];
  declare readonly rules: Planning['rules'];
  declare readonly model: Planning['model'];
  declare readonly audit: Access['audit'];

  constructor(options: ClientOptions) {
    const { url, token, fetch = (request: Request) => globalThis.fetch(request), ...defaults } = { ...options };
    const transport = new Transport(fetch, defaults);
    this.#api = new Api(transport, url, token);
    this.backups = backups(this.#api);
    this.packs = new Packs(this.#api, transport);
    this.plain = plain(this.#api);
    Object.assign(this, access(this.#api), planning(this.#api));
  }

  health(options?: RequestOptions): Promise<Health> {
    return this.#api.call({ method: 'GET', path: '/health' }, options);
  }

  readonly plans = {
    create: (request: PlanRequest, options?: RequestOptions): Promise<Plan> =>
      this.#api.call({ method: 'POST', path: '/plans', body: request }, options),
  };

  readonly policy = {
    get: async (options?: RequestOptions): Promise<PolicyDocument> => (await this.policy.getTagged(options)).policy,

    /** The policy with the tag that `set` takes as `ifMatch`. */
    getTagged: async (options?: RequestOptions): Promise<{ policy: PolicyDocument; etag: string }> => {
      const { value, headers } = await this.#api.exchange<PolicyDocument>({ method: 'GET', path: '/policy' }, options);
      return { policy: value, etag: headers.get('etag') ?? '' };
    },

    /** Replaces the whole policy: a setting that is left out goes back to its default. */
    set: (policy: PolicyInput, options?: RequestOptions & { ifMatch?: string }): Promise<PolicyDocument> => {
      const headers = options?.ifMatch === undefined ? undefined : { 'if-match': options.ifMatch };
      return this.#api.call({ method: 'PUT', path: '/policy', body: policy, headers }, options);
    },

    /** A dry run of `set`, in pages. */
    preview: (policy: PolicyInput, options?: RequestOptions): AsyncGenerator<PolicyPreview, void> =>
      this.#api.pages({ method: 'POST', path: '/policy/preview', query: { limit: 500 }, body: policy }, options),
  };

  readonly holds = {
    create: (hold: NewHold, options?: RequestOptions): Promise<Hold> =>
      this.#api.call({ method: 'POST', path: '/holds', body: hold }, options),

    list: (options?: RequestOptions): AsyncGenerator<Hold, void> => this.#api.items('/holds', {}, options),

    release: (id: string, options?: RequestOptions): Promise<Hold> =>
      this.#api.call({ method: 'DELETE', path: `/holds/${segment(id)}` }, options),
  };

  readonly usage = {
    /** Usage in pages. Sum their rows for the totals. */
    list: (options?: RequestOptions): AsyncGenerator<Usage, void> =>
      this.#api.pages({ method: 'GET', path: '/usage' }, options),

    members: (options?: RequestOptions): AsyncGenerator<MemberUsage, void> =>
      this.#api.items('/usage/members', {}, options),

    /** Newest day first. */
    storage: (options?: RequestOptions): AsyncGenerator<StorageDay, void> =>
      this.#api.items('/usage/storage', {}, options),
  };

  readonly orgs = {
    create: (org: NewOrg, options?: RequestOptions): Promise<CreatedOrg> =>
      this.#api.call({ method: 'POST', path: '/orgs', body: org, once: true }, options),

    list: (options?: RequestOptions): AsyncGenerator<ListedOrg, void> => this.#api.items('/orgs', {}, options),

    /** Issues an admin token, for an organisation that has lost its own. */
    adminToken: (id: string, body: Omit<NewToken, 'role'>, options?: RequestOptions): Promise<IssuedToken> =>
      this.#api.call({ method: 'POST', path: `/orgs/${segment(id)}/tokens`, body, once: true }, options),

    self: (options?: RequestOptions): Promise<Org> => this.#api.call({ method: 'GET', path: '/orgs/self' }, options),
  };

  readonly keys = {
    change: (body: KeyChange, options?: RequestOptions): Promise<Org> =>
      this.#api.call({ method: 'POST', path: '/keys', body, once: !body.to }, options),

    settle: (options?: RequestOptions): Promise<Settled> =>
      this.#api.call({ method: 'POST', path: '/keys/settle' }, options),

    rewrap: (vaults: Rewrap[], options?: RequestOptions): Promise<object> =>
      this.#api.call({ method: 'POST', path: '/keys/rewrap', body: { vaults } }, options),

    rotateSecret: (body: SecretRotation, options?: RequestOptions): Promise<SecretProgress> =>
      this.#api.call({ method: 'POST', path: '/keys/secret', body }, options),
  };

  readonly vaults = {
    create: (vault: NewVault, options?: RequestOptions): Promise<Vault> =>
      this.#api.call({ method: 'POST', path: '/vaults', body: vault }, options),

    /** The member's vaults; for an admin, the organisation's. */
    list: (options?: RequestOptions): Promise<Vault[]> => all(this.#api.items('/vaults', { limit: 500 }, options)),

    get: (id: string, options?: RequestOptions): Promise<Vault> =>
      this.#api.call({ method: 'GET', path: `/vaults/${segment(id)}` }, options),

    key: (id: string, options?: RequestOptions): Promise<VaultKey> =>
      this.#api.call({ method: 'POST', path: `/vaults/${segment(id)}/key` }, options),

    status: (id: string, options?: RequestOptions): Promise<VaultStatus> =>
      this.#api.call({ method: 'GET', path: `/vaults/${segment(id)}/status` }, options),

    /** Purges a member's vaults, one slice for each value yielded. Iterate to the end to finish. */
    purge: (member: string, options?: RequestOptions): AsyncGenerator<Purged, void> =>
      this.#api.pages({ method: 'DELETE', path: '/vaults', query: { member } }, options),
  };
}
