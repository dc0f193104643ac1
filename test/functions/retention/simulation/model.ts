import { DAY } from '../../../../functions/service.ts';
import { DEFAULT_POLICY } from '../../../../shared/protocol/backups/policy.ts';

export interface Modelled {
  id: string;
  member: string;
  vault: string;
  project?: string;
  kinds: string[];
  committedAt: number;
  packs: Set<string>;
  pinned?: boolean;
  keptUntil?: number;
  /** A purge of it was begun, so it may go at any time, unless it has `promises`. */
  doomed?: boolean;
  /** The holds, and the pin, that were acknowledged while it could be read. */
  promises: Set<string>;
}

/** What docs/guides/retention.md promises, said again without the service's code: which backups must be readable. */
export class Model {
  readonly live = new Map<string, Modelled>();
  readonly holds = new Map<string, { scope: object; until: number }>();
  policies = [{ retention: DEFAULT_POLICY.retention, until: Number.POSITIVE_INFINITY }];

  setRetention(retention, now: number) {
    for (const policy of this.policies) policy.until = Math.min(policy.until, now + DAY);
    this.policies.push({ retention, until: Number.POSITIVE_INFINITY });
  }

  /** Removes, and returns, the backups that nothing keeps any more. */
  expire(now: number) {
    this.policies = this.policies.filter(({ until, retention }) => now < until + retention.minimumDays * DAY);
    for (const [id, { until }] of this.holds) if (until <= now) this.holds.delete(id);
    const expired = [...this.live.values()].filter((backup) => !this.#keeps(backup, now));
    for (const { id } of expired) this.live.delete(id);
    return expired;
  }

  locked({ committedAt }: Modelled, now: number) {
    return this.policies.some(
      ({ until, retention }) => committedAt < until && now < committedAt + retention.minimumDays * DAY,
    );
  }

  covers(scope: object, backup: Modelled) {
    const [[field, value]] = Object.entries(scope);
    return field === 'org' || backup[field === 'backup' ? 'id' : field] === value;
  }

  #keeps(backup: Modelled, now: number) {
    if (backup.pinned || now < (backup.keptUntil ?? 0) || this.locked(backup, now)) return true;
    if ([...this.holds.values()].some(({ scope }) => this.covers(scope, backup))) return true;
    return this.policies.some(
      ({ until, retention }) =>
        now < until &&
        backup.kinds.some((kind) => {
          const overrides = [retention.kinds[kind], retention.projects[backup.project]].filter(Boolean);
          return (overrides.length > 0 ? overrides : [retention.days]).some(
            (days) => now < backup.committedAt + days * DAY,
          );
        }),
    );
  }
}
