import type { Backup } from '../../../shared/protocol/backups/backup.ts';
import type { PendingChange, Retention } from '../../../shared/protocol/backups/policy.ts';
import type { Hold } from '../../../shared/protocol/backups/retention.ts';
import { DAY, HOUR, isoTime } from '../../service.ts';
import type { BackupRecord, Period, Terms } from '../rows.ts';

type Span = [from: number, until: number];
type Subject = Pick<BackupRecord, 'kinds' | 'project'>;

const NEVER = Number.POSITIVE_INFINITY;

export function firstTerms(retention: Retention): Terms {
  return { periods: [{ retention, from: 0 }], holds: [], settledAt: 0 };
}

export function isLive(backup: BackupRecord, terms: Terms, time: number): boolean {
  return !backup.ended && time < expiry(backup, terms);
}

/** When a backup expires. Infinite while it is pinned or held. */
export function expiry(backup: BackupRecord, terms: Terms): number {
  let time = Math.max(Date.parse(backup.committedAt), terms.settledAt);
  for (const [from, until] of spansOf(backup, terms).sort(([a], [b]) => a - b)) {
    // A span that starts at the very moment of expiry is too late.
    if (from < time) time = Math.max(time, until);
  }
  return time;
}

/** A live backup's expiry, lock and hold status. */
export function standing(
  backup: BackupRecord,
  terms: Terms,
  now: number,
): Pick<Backup, 'expiresAt' | 'lockedUntil' | 'held'> {
  const expires = expiry(backup, terms);
  const locked = Math.max(...terms.periods.map((period) => lockEnd(backup, period)));
  return {
    ...(expires < NEVER && { expiresAt: isoTime(expires) }),
    ...(locked > now && { lockedUntil: isoTime(locked) }),
    ...(terms.holds.some((hold) => !hold.endsAt && covers(hold, backup)) && { held: true }),
  };
}

/** When a protection that is removed now stops keeping backups. Shortening the delay is itself delayed. */
export function afterDelay({ periods }: Terms, now: number): number {
  const inForce = periods.filter(({ until = NEVER }) => until > now);
  return now + Math.max(...inForce.map(({ retention }) => retention.delayHours)) * HOUR;
}

/** Applies a new retention: a longer one takes effect at once, a shorter one when the earlier period has run out. */
export function withRetention(terms: Terms, retention: Retention, now: number): Terms {
  if (JSON.stringify(terms.periods.at(-1)?.retention) === JSON.stringify(retention)) return terms;
  const until = afterDelay(terms, now);
  return { ...terms, periods: [...terms.periods.map((period) => ({ until, ...period })), { retention, from: now }] };
}

export function pendingChanges({ periods }: Terms, retention: Retention, now: number): PendingChange[] {
  return periods.flatMap(({ until = 0, retention: meanwhile }) =>
    until > now && shortens(meanwhile, retention) ? [{ effectiveAt: isoTime(until), meanwhile }] : [],
  );
}

/** Drops the terms that can keep no backup past the cutoff of a finished sweep. */
export function settled(terms: Terms, cutoff: number): Terms {
  const matters = ({ until = NEVER, retention: { minimumDays } }: Period, index: number): boolean => {
    if (until > cutoff) return true;
    const carriedOn = terms.periods
      .slice(index + 1)
      .some((later) => later.from < cutoff && later.retention.minimumDays >= minimumDays);
    return until + minimumDays * DAY > cutoff && !carriedOn;
  };
  const periods = terms.periods.filter(matters);
  const holds = terms.holds.filter(({ endsAt }) => !endsAt || Date.parse(endsAt) > cutoff);
  if (periods.length + holds.length === terms.periods.length + terms.holds.length) return terms;
  return { periods, holds, settledAt: Math.max(terms.settledAt, cutoff) };
}

function spansOf(backup: BackupRecord, { periods, holds }: Terms): Span[] {
  const committed = Date.parse(backup.committedAt);
  const byPolicy = periods.map((period): Span => {
    const kept = Math.min(committed + daysFor(backup, period.retention) * DAY, period.until ?? NEVER);
    return [period.from, Math.max(kept, lockEnd(backup, period))];
  });
  const byHolds = holds
    .filter((hold) => covers(hold, backup))
    .map(({ placedAt, endsAt }): Span => [Date.parse(placedAt), endsAt ? Date.parse(endsAt) : NEVER]);
  const byPin: Span = [0, backup.pinned ? NEVER : backup.keptUntil ? Date.parse(backup.keptUntil) : 0];
  return [...byPolicy, ...byHolds, byPin];
}

/** A minimum outlasts its period, for every backup that was committed before the period ended. */
function lockEnd({ committedAt }: BackupRecord, { retention, until = NEVER }: Period): number {
  const committed = Date.parse(committedAt);
  return committed < until && retention.minimumDays > 0 ? committed + retention.minimumDays * DAY : 0;
}

/** An override replaces the default. Where several periods apply, the longest wins. */
function daysFor({ kinds, project }: Subject, retention: Retention): number {
  const ofProject = override(retention.projects, project);
  const ofKind = (kind?: string): number => Math.max(override(retention.kinds, kind), ofProject) || retention.days;
  return kinds.length > 0 ? Math.max(...kinds.map(ofKind)) : ofKind();
}

function override(days: Record<string, number>, name: string | undefined): number {
  return name !== undefined && Object.hasOwn(days, name) ? (days[name] as number) : 0;
}

export function shortens(earlier: Retention, later: Retention): boolean {
  if (later.minimumDays < earlier.minimumDays || later.delayHours < earlier.delayHours) return true;
  const kinds = [[], ...Object.keys({ ...earlier.kinds, ...later.kinds }).map((kind) => [kind])];
  const projects = [undefined, ...Object.keys({ ...earlier.projects, ...later.projects })];
  const subjects = kinds.flatMap((kinds) => projects.map((project) => ({ kinds, project })));
  return subjects.some((subject) => daysFor(subject, later) < daysFor(subject, earlier));
}

function covers({ scope }: Hold, backup: BackupRecord): boolean {
  if ('backup' in scope) return scope.backup === backup.id;
  if ('member' in scope) return scope.member === backup.member;
  if ('project' in scope) return scope.project === backup.project;
  return true;
}
