import { expect } from 'vitest';
import { sweepSlice } from '../../../../functions/retention/sweep.ts';
import { DAY } from '../../../../functions/service.ts';
import { Client } from '../../../../sdk/client/index.ts';
import { Retention } from '../../../../shared/protocol/backups/policy.ts';
import { backupId } from '../../../../shared/protocol/ids.ts';
import { all, newAfter, newBackup, newPack, newVault } from '../../../support/service.ts';
import { direct } from './direct.ts';
import type { Lane } from './lanes.ts';
import { Model, type Modelled } from './model.ts';

const PROJECTS = ['app', 'site', undefined];
const KINDS = [['files'], ['sql'], ['files', 'sql'], ['git']];

/** Answers the code of one of these refusals, in place of throwing it. */
const unless =
  (...codes: string[]) =>
  (error) => {
    if (codes.includes(error.code)) return error.code as string;
    throw error;
  };

/**
 * What agents, admins and sweeps do. Each task acts through its own lane, and keeps the model up to date from what was
 * acknowledged. After a crash it asks the observer, which never waits or fails, whether its write landed.
 */
export class World {
  readonly model = new Model();
  readonly counts: Record<string, number> = {};
  readonly contents = new Map<string, Buffer>();
  readonly aboutToBeMarked = new Set<string>();
  readonly gone: Modelled[] = [];
  readonly #purgedCommits = [];
  readonly #commits = new Map();
  readonly #purgedVaults = new Set<string>();

  readonly #observer;

  constructor(
    readonly context,
    readonly random,
  ) {
    this.#observer = direct(context.service, context.adminToken);
  }

  get now(): number {
    return this.context.clock.now;
  }

  count(event: string, times = 1) {
    this.counts[event] = (this.counts[event] ?? 0) + times;
  }

  /** A backup that leans on earlier packs, under leases that are renewed only when they run low. */
  async commit(lane: Lane, agent) {
    const { random } = this;
    const client = this.#client(lane, agent.token);
    const { vault, member } = agent;
    const committing = async () => {
      const leases = await this.#packsFor(client, agent);
      const [project, kinds] = [random.pick(PROJECTS), random.pick(KINDS)];
      const commit = newBackup(vault, { id: backupId(this.now), project, kinds, leases });
      const packs = new Set<string>(leases.map(({ pack }) => pack));
      const backup = {
        id: commit.id,
        member,
        vault,
        project,
        kinds,
        committedAt: this.now,
        packs,
        promises: new Set(),
      };
      const landed = () => {
        this.model.live.set(backup.id, { ...backup, doomed: this.#purgedVaults.has(vault) });
        this.#commits.set(backup.id, [agent, commit]);
        this.count('committed');
      };
      await client.backups.commit(commit).then(landed, async (error) => {
        if (await this.#read(backup.id)) landed();
        throw error;
      });
      if (!random.chance(0.1)) return;
      const more = await this.#packsFor(client, agent);
      await client.backups.commitAfter(backup.id, newAfter({ leases: more })).finally(async () => {
        if ((await this.#read(backup.id))?.after) for (const { pack } of more) packs.add(pack);
      });
    };
    if ((await committing().catch(unless('vault-purged', 'not-found'))) !== 'vault-purged') return;
    expect(this.#purgedVaults).toContain(vault);
    Object.assign(agent, await newVault(agent.client), { leases: [] });
    this.count('vault replaced');
  }

  /** A client that never saw the answer to its commit sends it again, after an admin has purged the backup. */
  async retryPurged(lane: Lane) {
    const [agent, commit] = this.random.pick(this.#purgedCommits) ?? [];
    if (!agent) return;
    const refusal = await this.#client(lane, agent.token)
      .backups.commit(commit)
      .catch(unless('backup-gone', 'vault-purged'));
    expect(refusal).toBeTypeOf('string');
    this.count('retry refused');
  }

  async sweep(lane: Lane) {
    const requests = this.random.pick([45, 100, 300]);
    if (await sweepSlice(lane.service, requests)) this.count('slice cut short');
    expect(lane.requests).toBeLessThanOrEqual(requests);
  }

  async changePolicy(lane: Lane) {
    const { random } = this;
    const minimumDays = random.pick([0, 0, 0, 1, 2]);
    const days = () => Math.max(minimumDays, 1 + random.below(9));
    const some = (name: string) => (random.chance(0.5) ? { [name]: days() } : {});
    const retention = Retention.parse({ days: days(), minimumDays, kinds: some('sql'), projects: some('app') });
    const landed = () => this.model.setRetention(retention, this.now);
    await this.#client(lane)
      .policy.set({ retention })
      .then(landed, async (error) => {
        if (JSON.stringify((await this.#observer.policy.get()).retention) === JSON.stringify(retention)) landed();
        throw error;
      });
    this.count('policy set');
  }

  async pinOrUnpin(lane: Lane) {
    const { backups } = this.#client(lane);
    const pinned = [...this.model.live.values()].filter((backup) => backup.pinned);
    const backup = pinned.length > this.random.below(12) ? this.random.pick(pinned) : this.#anyBackup();
    if (!backup) return;
    const wanted = !backup.pinned;
    backup.promises.delete('pin');
    const landed = () => {
      Object.assign(backup, wanted ? { pinned: true } : { pinned: false, keptUntil: this.now + DAY });
      if (wanted) backup.promises.add('pin');
      expect(this.model.live.has(backup.id) || !wanted).toBe(true);
      this.count(wanted ? 'pinned' : 'unpinned');
    };
    await (wanted ? backups.pin(backup.id) : backups.unpin(backup.id)).then(landed, async (error) => {
      if (error.code === 'not-found') return this.#expectGone(backup, 'pin refused');
      const found = await this.#read(backup.id);
      if (found && Boolean(found.pinned) === wanted) landed();
      throw error;
    });
  }

  async holdOrRelease(lane: Lane, members: string[]) {
    const { random, model } = this;
    const { holds } = this.#client(lane);
    const active = [...model.holds].filter(([, { until }]) => until === Number.POSITIVE_INFINITY);
    const backup = this.#anyBackup();
    let acknowledged: { id: string; endsAt?: string } | undefined;
    try {
      if (active.length > random.below(2) || !backup) {
        const [id] = random.pick(active) ?? [];
        for (const { promises } of model.live.values()) promises.delete(id);
        if (id) acknowledged = await holds.release(id);
      } else {
        const scopes = [
          { backup: backup.id },
          { backup: backup.id },
          { member: random.pick(members) },
          { project: 'site' },
          { org: true },
        ];
        acknowledged = await holds.create({ scope: random.pick(scopes) }).catch((error) => {
          if (error.code !== 'not-found') throw error;
          return void this.#expectGone(backup, 'hold refused');
        });
      }
    } finally {
      const listed = await all(this.#observer.holds.list());
      if (acknowledged) expect(listed).toContainEqual(acknowledged);
      for (const { id, scope, endsAt } of listed) {
        if (!model.holds.has(id)) await this.#placed(id, scope);
        if (endsAt) model.holds.get(id).until = Math.min(model.holds.get(id).until, this.now + DAY);
      }
    }
  }

  async purge(lane: Lane) {
    const backup = this.#anyBackup();
    if (!backup) return;
    const [locked, doomed] = [this.model.locked(backup, this.now), backup.doomed];
    backup.doomed ||= !locked;
    const outcome = await this.#client(lane).backups.purge(backup.id).catch(unless('retained', 'not-found'));
    if (outcome === 'not-found') return this.#expectGone(backup, 'purge of nothing');
    if (outcome !== 'retained') return this.#purged(backup.id);
    backup.doomed = doomed;
    this.count('purge refused');
  }

  async purgeMember(lane: Lane, agent) {
    const vaults = (await agent.client.vaults.list()).map(({ id }) => id);
    for (const vault of vaults) this.#purgedVaults.add(vault);
    for (const backup of this.model.live.values()) backup.doomed ||= vaults.includes(backup.vault);
    if (vaults.length === 0) return;
    for await (const slice of this.#client(lane).vaults.purge(agent.member)) {
      for (const vault of slice.vaults) this.#purgedVaults.add(vault);
      for (const id of slice.backups) this.#purged(id);
    }
    this.count('member purged');
  }

  /** With no request in flight: exactly the model's backups can be listed. */
  async check() {
    const listed = new Set((await all(this.#observer.backups.list({ limit: 500 }))).map(({ id }) => id));
    for (const backup of this.model.live.values()) if (backup.doomed && !listed.has(backup.id)) this.#purged(backup.id);
    const lost = [...this.model.live.keys()].filter((id) => !listed.has(id));
    expect({ lost, readable: [...listed].filter((id) => !this.model.live.has(id)) }).toEqual({
      lost: [],
      readable: [],
    });
  }

  /** Reads every pack of a backup through the API, as a new machine would. */
  async restore({ id, vault, packs }: Modelled) {
    const { admin } = this.context;
    expect(new Set((await admin.backups.get(id)).packs)).toEqual(packs);
    for (const pack of packs) {
      const download = await admin.packs.get(vault, pack);
      expect(Buffer.from(await admin.packs.read(download, { offset: 0, length: download.size }))).toEqual(
        this.contents.get(pack),
      );
    }
    this.count('restored');
  }

  async #packsFor(client: Client, { vault, leases: known }) {
    const { random } = this;
    const reused = new Set<{ pack: string; until: string }>();
    for (let tries = random.chance(0.1) ? 0 : 1 + random.below(3); tries > 0 && known.length > 0; tries--)
      reused.add(random.pick(random.chance(0.9) ? known.slice(-8) : known));
    // Chance alone would seldom pick a pack just when a sweep has chosen it and not yet marked it.
    const chosen = known.filter(({ pack }) => this.aboutToBeMarked.has(pack));
    if (chosen.length > 0 && random.chance(0.3)) reused.add(random.pick(chosen));
    const low = [...reused].filter(({ until }) => Date.parse(until) < this.now + DAY);
    const wanted = low.map(({ pack }) => pack);
    if (reused.size === 0 || random.chance(0.05)) {
      const bytes = random.bytes(8 + random.below(32));
      const pack = newPack(vault, bytes);
      this.contents.set(pack.id, bytes);
      await client.packs.upload(pack, bytes);
      wanted.push(pack.id);
    }
    const { leases, lost } =
      wanted.length > 0 ? await client.packs.lease({ vault, packs: wanted }) : { leases: [], lost: [] };
    this.count('lease lost', lost.length);
    this.count('lease renewed', low.length - lost.length);
    this.count('pack shared', reused.size - lost.length);
    known.splice(0, known.length, ...[...known.filter((lease) => !low.includes(lease)), ...leases].slice(-150));
    return [...[...reused].filter((lease) => !low.includes(lease)), ...leases];
  }

  /** What can be read once a hold is in place must stay. */
  async #placed(id: string, scope: object) {
    this.model.holds.set(id, { scope, until: Number.POSITIVE_INFINITY });
    for (const backup of [...this.model.live.values()].filter((one) => this.model.covers(scope, one))) {
      if (!backup.doomed || (await this.#read(backup.id))) backup.promises.add(id);
    }
    this.count('held');
  }

  #purged(id: string) {
    const backup = this.model.live.get(id);
    if (!backup) return;
    expect({ id, doomed: backup.doomed, promises: [...backup.promises] }).toEqual({ id, doomed: true, promises: [] });
    this.model.live.delete(id);
    this.gone.push(backup);
    this.#purgedCommits.push(this.#commits.get(id));
    this.count('purged');
  }

  #expectGone(backup: Modelled, event: string) {
    this.#purged(backup.id);
    this.count(event);
  }

  /** Now and then one that has just gone, which a sweep may be working on. */
  #anyBackup(): Modelled | undefined {
    return this.random.pick(this.random.chance(0.2) ? this.gone.slice(-20) : [...this.model.live.values()]);
  }

  #read(id: string) {
    return this.#observer.backups.get(id).catch((error) => void unless('not-found')(error));
  }

  /** One task in thirty goes the whole way, through the client and HTTP. */
  #client(lane: Lane, token = this.context.adminToken) {
    if (this.random.below(30) > 0) return direct(lane.service, token);
    return new Client({ url: this.context.endpoint.url, fetch: lane.fetch, token, retries: 0 });
  }
}
