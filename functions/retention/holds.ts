import type { Backup } from '../../shared/protocol/backups/backup.ts';
import { type Hold, MAX_HOLDS, type NewHold } from '../../shared/protocol/backups/retention.ts';
import { randomId } from '../../shared/protocol/ids.ts';
import { audit } from '../records/audit.ts';
import { readable, shown } from '../records/backups/backups.ts';
import type { Caller } from '../records/caller.ts';
import { keys, POINTER, partitions } from '../records/keys.ts';
import { changePolicyRecord, checkRoom, readTerms } from '../records/planning/policy.ts';
import { afterDelay } from '../records/retention/terms.ts';
import type { BackupRecord, Terms } from '../records/rows.ts';
import { Refusal } from '../refusal.ts';
import { isoTime, type Service } from '../service.ts';
import { update } from '../storage/update.ts';

export async function listHolds(service: Service, org: string): Promise<Hold[]> {
  const { holds } = await readTerms(service, org);
  return holds.filter(({ endsAt }) => !endsAt || Date.parse(endsAt) > service.now());
}

/** Places a hold on the live and future backups in its scope. Repeating the request returns the same hold. */
export async function placeHold(service: Service, caller: Caller, { scope, reason }: NewHold): Promise<Hold> {
  const { table, now } = service;
  const placed = ({ holds }: Terms): Hold | undefined =>
    holds.find(
      (hold) => !hold.endsAt && hold.reason === reason && JSON.stringify(hold.scope) === JSON.stringify(scope),
    );
  const { terms } = await changePolicyRecord(service, caller.org, async (record) => {
    const { terms } = record;
    if (placed(terms)) return record;
    const time = now();
    if ('backup' in scope) {
      readable(caller, scope.backup, (await table.get(keys.backup(caller.org, scope.backup)))?.value, terms, time);
    }
    if (terms.holds.filter(({ endsAt }) => !endsAt).length >= MAX_HOLDS) {
      throw new Refusal(
        'too-large',
        `There are ${MAX_HOLDS} holds already. Hold a member or a project in their place.`,
      );
    }
    const hold: Hold = { id: randomId(), scope, reason, placedAt: isoTime(time), placedBy: caller.member };
    const changed = { ...record, terms: { ...terms, holds: [...terms.holds, hold] } };
    checkRoom(changed, 'hold');
    await audit(service, caller, 'hold.set', { hold: hold.id, ...(('backup' in scope || 'member' in scope) && scope) });
    return changed;
  });
  return placed(terms) as Hold;
}

export async function releaseHold(service: Service, caller: Caller, id: string): Promise<Hold> {
  const find = ({ holds }: Terms): Hold => {
    const hold = holds.find((hold) => hold.id === id);
    if (!hold) throw new Refusal('not-found', `There is no hold ${id}. \`unregret hold list\` shows the holds.`);
    return hold;
  };
  const { terms } = await changePolicyRecord(service, caller.org, async (record) => {
    const { terms } = record;
    if (find(terms).endsAt) return record;
    const endsAt = isoTime(afterDelay(terms, service.now()));
    await audit(service, caller, 'hold.clear', { hold: id, until: endsAt });
    const holds = terms.holds.map((hold) => (hold.id === id ? { ...hold, endsAt } : hold));
    return { ...record, terms: { ...terms, holds } };
  });
  return find(terms);
}

/** A pin is stored in the backup's own row, so if it races with a write that ends the backup, only one succeeds. */
export async function setPinned(service: Service, caller: Caller, id: string, pinned: boolean): Promise<Backup> {
  const { table, now } = service;
  const terms = await readTerms(service, caller.org);
  const record = await update(table, keys.backup(caller.org, id), async (found): Promise<BackupRecord> => {
    const current = readable(caller, id, found, terms, now());
    if (Boolean(current.pinned) === pinned) return current;
    await audit(service, caller, pinned ? 'pin.set' : 'pin.clear', { backup: id, member: current.member });
    if (!pinned) return { ...current, pinned: undefined, keptUntil: isoTime(afterDelay(terms, now())) };
    await table.create({ partition: partitions.markedBackups(caller.org, 'pinned'), sort: id }, POINTER);
    return { ...current, pinned };
  });
  return shown(record, terms, now());
}
